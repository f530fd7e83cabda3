"""Which parameters matter: Morris's elementary effects or Sobol's indices, through SALib."""

import warnings
from collections.abc import Mapping
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

from hydrofw.contracts.errors import InputError
from hydrofw.contracts.learning import Progress
from hydrofw.contracts.screen import Screen
from hydrofw.fitting.objectives import distances
from hydrofw.fitting.planning import Plan
from hydrofw.fitting.searching import Evaluator
from hydrofw.manifest.studies import Sensitivity
from hydrofw.store.folder import Folder

DEFAULT_SAMPLES = {"morris": 100, "sobol": 512}


def require_salib() -> None:
    if not find_spec("SALib"):
        raise InputError('sensitivity: SALib is not installed; install hydrofw with the extra, as ".[sensitivity]"')


def write_sensitivity(
    settings: Sensitivity, plans: Mapping[str, Plan], seed: int, folder: Folder, screen: Screen
) -> None:
    for name, plan in plans.items():
        if plan.goal and plan.goal.criterion.terms:
            with screen.task(f"{name}: sensitivity") as progress:
                folder.table(f"models/{name}/sensitivity.csv", sensitivity(settings, plan, seed, progress))


def sensitivity(settings: Sensitivity, plan: Plan, seed: int, progress: Progress) -> pd.DataFrame:
    """A row for each objective and free parameter.

    A loss counts as loss/(loss + its median), or else a few wild parameter sets would decide everything.
    """
    from SALib.analyze import morris, sobol
    from SALib.sample.morris import sample as trajectories
    from SALib.sample.sobol import sample as sobol_points

    assert plan.goal
    names, samples = [each.name for each in plan.space.free], settings.samples or DEFAULT_SAMPLES[settings.method]
    problem = {"num_vars": len(names), "names": names, "bounds": [[0.0, 1.0]] * len(names)}
    if settings.method == "morris":
        points = trajectories(problem, samples, seed=seed + 1)
        analyse = partial(morris.analyze, problem, points)
        columns = {"effect": "mu_star", "effect_error": "mu_star_conf", "sigma": "sigma"}
    else:
        points = sobol_points(problem, 1 << (samples - 1).bit_length(), calc_second_order=False, seed=seed + 1)
        analyse = partial(sobol.analyze, problem, calc_second_order=False)
        columns = {"effect": "ST", "effect_error": "ST_conf", "first_order": "S1"}
    scores, _ = Evaluator(plan.scores, len(points), progress)(points)
    tables = []
    for label, losses in distances(plan.goal.criterion.terms, scores).items():
        with warnings.catch_warnings(action="ignore"):  # SALib's own use of older pandas
            found = analyse(np.nan_to_num(losses / (losses + np.nanmedian(losses) + 1e-300), nan=1), seed=seed + 1)
        effects = {ours: np.asarray(found[theirs]) for ours, theirs in columns.items()}
        tables.append(pd.DataFrame({"objective": label, "name": names, "method": settings.method} | effects))
    return pd.concat(tables)
