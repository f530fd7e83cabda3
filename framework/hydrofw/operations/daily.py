"""Every morning: the newest observations in, a forecast and a bulletin out. No model is fitted again."""

import json
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from attrs import evolve, frozen
from threadpoolctl import threadpool_limits

from hydrofw.contracts.digest import digest
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.period import Period
from hydrofw.contracts.screen import SILENT, Screen
from hydrofw.contracts.sources import FetchesWeather
from hydrofw.fitting.fitted import FittedModels, predict_all
from hydrofw.forecasting.chain import WEATHER_ERRORS, ForecastChain, fit_settings
from hydrofw.forecasting.weather import load_weather_forecasts
from hydrofw.inputs.loading import Data
from hydrofw.io.files import inside
from hydrofw.manifest.document import as_toml
from hydrofw.manifest.reading import Manifest
from hydrofw.operations import notes
from hydrofw.operations.checkpoints import resume
from hydrofw.operations.history import newest
from hydrofw.operations.publishing import publish
from hydrofw.operations.tables import Morning, daily_tables
from hydrofw.runs.migrations import forecast_climatology, postprocessing_fits
from hydrofw.runs.reopening import forecasting_run, reopen, stored_manifest
from hydrofw.store.folder import Folder, SharedFolder
from hydrofw.store.locks import serving
from hydrofw.store.run import Run
from hydrofw.store.staging import LEARNED

OLDEST_FORECAST_DAYS = 3
"""A weather forecast stands in for so many later ones that fail to come."""


@frozen(eq=False)
class Bulletin:
    issue: date
    table: pd.DataFrame
    """A row for each gauge, model and lead."""
    notes: tuple[str, ...]
    page: Path
    members: pd.DataFrame
    """A row for each gauge, model, ensemble member and lead."""
    week: pd.DataFrame
    """For each gauge and model, the week's volume and the odds of passing each threshold on any of its days."""
    season: pd.DataFrame | None
    """The seasonal outlook, if one is due."""


def forecast(
    run: Path | str,
    issue: date | None = None,
    weather: Sequence[Path | str] = (),
    overrides: Mapping[str, object] | None = None,
    *,
    fetch: bool = False,
    keep: bool = False,
    trust_plugins: bool = False,
    screen: Screen = SILENT,
) -> Bulletin:
    """Do what `hydrofw forecast` does. The issue day is by default the last with weather, and today at the latest.

    With `weather` or `overrides` it is a what-if, which changes no later forecast and replaces no real one, unless
    `keep` says that these are the real data. With `fetch`, the forcing provider first downloads the newest weather.
    """
    root, changes = Path(run), [f"--weather {file}" for file in weather]
    changes += [f"--set {key}={as_toml(value)}" for key, value in (overrides or {}).items()]
    what_if = f"This is a what-if, made with {' '.join(changes)}." if changes and not keep else ""
    folder, warnings = SharedFolder(root), [what_if] if what_if else []
    forecasting_run(root)  # before the lock, which would leave a trace in any folder
    with serving(root), threadpool_limits(1, "blas"):
        source = forecasting_run(root)
        manifest, data, models = reopen(root, overrides, weather, trust_plugins=trust_plugins, run=source)
        experiment, settings = manifest.experiment, manifest.experiment.forecast
        if settings is None:
            raise InputError(f"{run}: its manifest has no [forecast] table; add one and run it again")
        usual = stored_manifest(root, source, trust_plugins=trust_plugins) if changes else manifest
        if fetch:
            if not isinstance(experiment.forcing, FetchesWeather):
                raise InputError("--fetch: this run's [forcing] has no service to fetch from; update its files instead")
            with screen.task("fetching the weather") as progress:
                experiment.forcing.fetch(data.basin, data.forcing.period.start, settings.horizon, progress)
        folder.ledger.sweep(["operations"])
        sound = newest(experiment, usual.experiment if changes else None, data, folder, keep=not what_if)
        # What the chain learns goes apart from the run's own files, and apart from what other settings taught.
        learned = Folder(inside(root, f"{LEARNED}/{digest(source.record['fingerprint'], overrides or {})}"))
        chain = _chain(source, manifest, usual, data, models, learned, screen)
        try:
            chain = evolve(chain, archive=load_weather_forecasts(settings, data.basin))
        except InputError as error:
            if settings != usual.experiment.forecast:
                raise
            warnings.append(f"The weather forecasts cannot be read: {error}.")

        span = Period(data.periods.span.start, sound.forcing.period.end)
        warnings += [] if issue else notes.late_weather(chain, span.end, date.today())
        if not span.start <= (issue := issue or min(span.end, date.today())) <= span.end:
            raise InputError(f"--issue {issue}: give a day from {span}")
        mode, shortfall = _weather_ahead(chain, sound.forcing, issue)
        row = (issue - sound.forcing.period.start).days
        forcing = sound.forcing.rows(slice(row + 1 + (settings.horizon if mode == "observed" else 0)))
        observed = sound.observed[: len(forcing.days)].copy()
        observed[row + 1 :] = np.nan
        resumed = models if overrides else resume(models, data.basin, forcing, row, folder, keep=not what_if)
        morning = Morning(chain, mode, chain.history(forcing, observed, predict_all(resumed, data.basin, forcing)), row)
        tables = daily_tables(morning, resumed)

        warnings += (*shortfall, *notes.faults(morning, sound.findings, tables["forecast"]))
        warnings += notes.changes(root, issue, tables["inputs"])
        basis, made = [*notes.basis(morning, sound)], source.record["created"][:10]
        if source.folder != root:
            basis.append(f"The models are those of the run of {made}; a later one used --only.")
        from hydrofw.report.bulletin import bulletin_page

        title = f"What if: {experiment.name}" if what_if else experiment.name
        text = bulletin_page(title, tables, settings.thresholds, warnings, basis)
        for name in tables.keys() & {"forecast", "members", "energy"}:
            tables[name] = tables[name][tables[name]["lead"].isin(settings.leads)].reset_index(drop=True)
        page, said = publish(folder, issue, tables, text, what_if), (*warnings, *basis)
    return Bulletin(issue, tables["forecast"], said, page, tables["members"], tables["week"], tables.get("season"))


def _chain(
    run: Run, manifest: Manifest, usual: Manifest, data: Data, models: FittedModels, folder: Folder, screen: Screen
) -> ForecastChain:
    """With the errors that the run learned, unless this call's settings differ from its `usual` ones."""
    chain = ForecastChain(
        manifest, None, data.for_fitting, models, folder, screen, climatology=forecast_climatology(run)
    )
    if fit_settings(usual) != fit_settings(manifest):
        return chain
    weather = json.loads(run.file(WEATHER_ERRORS).read_text(encoding="utf-8")) if run.has(WEATHER_ERRORS) else None
    return evolve(chain, fits=postprocessing_fits(run), stored_weather_errors=weather)


def _weather_ahead(chain: ForecastChain, forcing: Forcing, issue: date) -> tuple[str, list[str]]:
    """The mode to forecast in, and a warning if it has less than the manifest asks for."""
    mode, horizon = chain.settings.mode, chain.settings.horizon
    if mode == "none" or (mode == "observed" and (forcing.period.end - issue).days >= horizon):
        return mode, []
    earlier = [day for day in chain.archive.issues.tolist() if day <= issue] if chain.archive else []
    if issue in earlier:
        return mode, []
    if earlier and (issue - earlier[-1]).days <= min(OLDEST_FORECAST_DAYS, horizon - 1):
        return mode, [f"There is no weather forecast of {issue}, so that of {earlier[-1]} is used."]
    return "none", [f"There is no weather for the days after {issue}, so the forecast cannot see a storm or a thaw."]
