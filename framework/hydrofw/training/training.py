"""The command train: read and screen the basins, train on most, and score the rest."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from attrs import frozen

from hydrofw.batches.screening import FEWEST_DAYS, signs_of_regulation
from hydrofw.batches.sites import Site, list_sites
from hydrofw.contracts.digest import digest, source_digest
from hydrofw.contracts.errors import InputError, Problems, located, suggest
from hydrofw.contracts.learning import Context
from hydrofw.contracts.pretraining import Example, Pretrainable
from hydrofw.contracts.protocols import ProcessModel
from hydrofw.contracts.screen import SILENT, Screen
from hydrofw.manifest.document import as_overrides
from hydrofw.manifest.training import TrainingPlan, read_plan
from hydrofw.store.folder import SharedFolder, open_folder
from hydrofw.store.ledger import PRIVATE
from hydrofw.training import scoring
from hydrofw.training.process_models import PriorTraining, WithPriors
from hydrofw.training.resuming import LEARNED, learn
from hydrofw.workers import Failure, attempt, open_pool

FILES = ("weights.npz", "basins.csv", "scores.csv", "report.html")
HELD_OUT, HELD_OUT_SHARES = 15, (0.1, 0.25)
"""By default so many basins, of which ten must be scored to set the intervals; and the limits of their share."""

Result = TypeVar("Result")
Row = dict[str, Any]
Reader = Callable[[], TrainingPlan]


@frozen(eq=False)
class Trained:
    """What `hydrofw train` wrote."""

    weights: Path
    report: Path
    basins: pd.DataFrame
    """By `region`, `basin` and `gauge`: the `role`, `days` of discharge, signs of being `regulated`, and `problem`."""
    scores: pd.DataFrame
    """For each held-out gauge and `record`, the `nse`, the `nse_before` training, and the per cent `coverage`."""


@frozen
class Workers:
    """Each reads the manifest itself, since a local plugin's classes cannot be sent."""

    read: Reader
    count: int | None
    scheduler: str | None
    screen: Screen

    def each(self, title: str, work: Callable[[Reader, Site], Result], sites: Sequence[Site]) -> list[Result | str]:
        """Each basin's result or problem. The workers end with it, so that they hold no memory during the training."""
        if not sites:
            return []
        found: dict[int, Result | str] = {}
        with open_pool(self.count, self.scheduler, len(sites)) as pool, self.screen.task(title) as progress:
            for at, result in pool.each(partial(attempt, partial(work, self.read)), sites):
                found[at] = result.problem if isinstance(result, Failure) else result
                progress(len(found), len(sites))
        return [found[at] for at in range(len(sites))]


def train(
    manifest: Path | str,
    out: Path | str | None = None,
    overrides: Mapping[str, object] | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    screen: Screen = SILENT,
) -> Trained:
    """Do what `hydrofw train` does. A second call resumes the first.

    Local workers import the calling script, which must therefore call this under `if __name__ == "__main__":`.
    """
    path, settings = Path(manifest).resolve(), as_overrides(overrides)
    plan, root = read_plan(path, settings), Path(out or Path("runs", path.stem))
    pool = Workers(partial(read_plan, path, settings), workers, scheduler, screen)
    model, roles = _trainee(plan), _roles(plan, list_sites(plan, path, settings))
    with open_folder(root, FILES) as folder:
        basins, examples = _read(roles, pool)
        if all(each.regulated for each in examples):
            raise InputError("basins: none with natural flow is left to train on", *_reasons(basins))
        code = source_digest(type(plan.model).__module__.partition(".")[0]), source_digest("hydrofw")
        work = root.resolve() / PRIVATE / "training" / digest(model, plan.seed, code, examples)
        with screen.task(f"training on {len(examples):,} basins") as progress, located("model"):
            learned = learn(model, examples, work, Context(plan.seed, progress, screen.say))
        del examples

        scores = _score(_scored(plan, roles, basins), work, pool)
        widening = scoring.widening(scores)
        if len(widening):
            learned = model.widened(learned, dict(widening.to_numpy().tolist()))
        scores = scores.assign(coverage=scoring.coverage(scores, widening["factor"])).drop(columns="needed")
        folder.arrays("weights.npz", learned)
        folder.table("basins.csv", basins)
        folder.table("scores.csv", scores)
        with screen.task("drawing the report"):
            from hydrofw.report.training import write_training_report

            write_training_report(root / "report.html", plan.name, basins, scores, widening["factor"])
    return Trained(root / "weights.npz", root / "report.html", basins, scores)


def _reasons(basins: pd.DataFrame) -> list[str]:
    """For the first few basins."""
    why = (basins["problem"] + basins["regulated"]).replace("", None).fillna("it is " + basins["role"])
    return list((basins["region"] + " " + basins["basin"] + ": " + why).head(5))


def _trainee(plan: TrainingPlan) -> Pretrainable:
    return plan.model if isinstance(plan.model, Pretrainable) else PriorTraining(cast(ProcessModel, plan.model))


def _roles(plan: TrainingPlan, sites: Sequence[Site]) -> list[tuple[Site, str]]:
    regions = dict.fromkeys(site.region for site in sites)
    Problems(
        f"holdout.regions: there is no region {name!r}; {suggest(name, regions)}"
        for name in plan.holdout.regions
        if name not in regions
    ).raise_any()

    lots = sorted(_lot(plan, site) for site in sites if not site.reserved)
    if (share := plan.holdout.share) is None:
        fewest, most = (each * len(lots) for each in HELD_OUT_SHARES)
        share = [*lots, 1][int(min(max(HELD_OUT, fewest), most))]

    def role(site: Site) -> str:
        held_out = site.region in plan.holdout.regions or _lot(plan, site) < share
        return "reserved" if site.reserved else "held out" if held_out else "trained on"

    return [(site, role(site)) for site in sites]


def _lot(plan: TrainingPlan, site: Site) -> float:
    """From 0 to 1. A basin keeps its own when others are added."""
    return int(digest(plan.seed, site.region, site.name)[:8], 16) / 16**8


def _read(roles: Sequence[tuple[Site, str]], pool: Workers) -> tuple[pd.DataFrame, list[Example]]:
    wanted = [site for site, role in roles if role != "reserved"]
    found = iter(pool.each(f"reading {len(wanted):,} basins", _summaries, wanted))
    rows: list[Row] = []
    examples = []
    for site, role in roles:
        result, label = [({}, None)] if role == "reserved" else next(found), {"region": site.region, "basin": site.name}
        for row, example in result if isinstance(result, list) else [({"problem": result}, None)]:
            rows.append(label | {"role": "skipped" if "problem" in row else role} | row)
            if "problem" in row:
                pool.screen.say(f"{site.region} {site.name} is skipped: {row['problem']}")
            elif role == "trained on" and example:
                examples.append(example)
    basins = pd.DataFrame(rows, columns=["region", "basin", "gauge", "role", "days", "regulated", "problem"])
    texts = ("gauge", "regulated", "problem")
    return basins.astype(dict.fromkeys(texts, "str")).fillna(dict.fromkeys(texts, "")), examples


def _summaries(read: Reader, site: Site) -> list[tuple[Row, Example | None]]:
    training = site.load().outside_test()
    counts, short = np.isfinite(training.target).sum(axis=0), f"{FEWEST_DAYS} days of discharge are needed"
    if counts.max() < FEWEST_DAYS:
        raise InputError(f"{short} outside the test period, but there are {counts.max()}")
    parts = counts.tolist(), signs_of_regulation(training), _trainee(read()).summarise(training)
    return [
        ({"gauge": gauge.name, "days": days, "regulated": signs}, Example(summary, bool(signs)))
        if days >= FEWEST_DAYS
        else ({"gauge": gauge.name, "days": days, "problem": f"{short} at {gauge.name}"}, None)
        for gauge, days, signs, summary in zip(training.inputs.basin.gauges, *parts, strict=True)
    ]


def _scored(plan: TrainingPlan, roles: Sequence[tuple[Site, str]], basins: pd.DataFrame) -> list[Site]:
    held_out = basins[basins["role"] == "held out"]
    usable = set(zip(held_out["region"], held_out["basin"], strict=True))
    sites = sorted((site for site, _ in roles if (site.region, site.name) in usable), key=partial(_lot, plan))
    return sites[: plan.holdout.scored]


def _score(sites: Sequence[Site], work: Path, pool: Workers) -> pd.DataFrame:
    rows: list[Row] = []
    results = pool.each(f"scoring {len(sites):,} held-out basins", partial(_scores, work), sites)
    for site, found in zip(sites, results, strict=True):
        if isinstance(found, list):
            rows += [{"region": site.region, "basin": site.name, **row} for row in found]
        else:
            pool.screen.say(f"{site.region} {site.name} is not scored: {found}")
    table = pd.DataFrame(rows, columns=["region", "basin", "gauge", "record", "days", "nse_before", "nse", "needed"])
    return table.sort_values(["region", "basin"], kind="stable", ignore_index=True)


def _scores(work: Path, read: Reader, site: Site) -> list[Row]:
    plan, gauged, folder = read(), site.load(), SharedFolder(work)
    if not folder.ledger.owns(name := f"{digest(gauged)}.json"):
        (work / name).unlink(missing_ok=True)
        model = _trainee(plan)
        rows = [*scoring.score(model.pretrained(work / LEARNED), gauged, plan.seed)]
        before: Any = WithPriors(model.model, None) if isinstance(model, PriorTraining) else model
        with suppress(Exception):  # a model need not work until it is trained
            for row, earlier in zip(rows, scoring.score(before, gauged, plan.seed), strict=True):
                row["nse_before"] = earlier["nse"]
        folder.json(name, {"rows": rows})
    return list(json.loads((work / name).read_text(encoding="utf-8"))["rows"])
