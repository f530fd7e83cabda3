"""A fitted run's forecasting chain. Hindcasts and daily forecasts go through it alike, which is why they agree."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from attrs import Factory, asdict, evolve, frozen

from hydrofw.contracts.arrays import Bools, Days, Floats, Ints
from hydrofw.contracts.digest import digest
from hydrofw.contracts.errors import located
from hydrofw.contracts.flows import Flows
from hydrofw.contracts.forcing import Forcing, WeatherForecasts
from hydrofw.contracts.learning import Progress, no_progress
from hydrofw.contracts.postprocessing import Prediction, RawOutput
from hydrofw.contracts.screen import SILENT, Screen
from hydrofw.evaluation.climatology import other_years
from hydrofw.fitting.evidence import other_evidence
from hydrofw.fitting.fitted import FittedModels, calibrated_parameters, cross_validated, predict_all
from hydrofw.forecasting.raw import History, raw_forecasts
from hydrofw.forecasting.readings import background_check
from hydrofw.forecasting.weather import WeatherAhead, as_forecast, as_observed, earlier_years, weather_errors
from hydrofw.forecasting.weather_errors import WeatherError, WeatherErrors
from hydrofw.inputs.loading import Data
from hydrofw.manifest.forecast import Forecast
from hydrofw.manifest.reading import Manifest
from hydrofw.quality.findings import left_out
from hydrofw.store.folder import Folder

FEWEST_ARCHIVED = 180
"""Issue days of weather forecasts in the calibration period, to learn their errors from."""
WEATHER_ERRORS = "forecasts/weather-errors.json"
Fits = Mapping[str, Mapping[str, Any]]
"""By model, what the post-processor learned."""


@frozen(eq=False)
class ForecastChain:
    """Its modes are the sources of the weather ahead: `none`, `observed` and `file`."""

    manifest: Manifest
    archive: WeatherForecasts | None
    data: Data
    """For fitting."""
    models: FittedModels
    folder: Folder
    screen: Screen = SILENT
    fits: dict[str, Fits] = Factory(dict)
    """By mode. One that is missing is learned on first use, and kept in the folder."""
    climatology: Callable[[Data, Days], Floats] = other_years
    stored_weather_errors: Mapping[str, Any] | None = None
    """Those of the run, so that a daily forecast needs only the day's own weather forecast."""

    @property
    def settings(self) -> Forecast:
        assert self.manifest.experiment.forecast
        return self.manifest.experiment.forecast

    @cached_property
    def past(self) -> Forcing:
        """From a year before the fitted periods, and so not from a test period that comes before them."""
        return self.data.forcing.rows(slice(max(self.data.within("calibration", "validation").argmax() - 366, 0), None))

    @cached_property
    def archived(self) -> Days:
        """The issue days of the weather forecasts that lie wholly within the calibration period."""
        days, within, horizon = self.data.forcing.days, self.data.within("calibration"), self.settings.horizon
        return days[:-horizon][within[:-horizon] & within[horizon:] & self.can_issue(days[:-horizon], "file")]

    @cached_property
    def weather_errors(self) -> WeatherErrors | None:
        if not (self.archive and self.settings.correct_weather):
            return None
        if self.stored_weather_errors:
            return {name: WeatherError(**each) for name, each in self.stored_weather_errors.items()}
        errors = weather_errors(self.archive, self.data.basin, self.past, self.archived)
        lists = {name: {k: v.tolist() for k, v in asdict(each).items()} for name, each in errors.items()}
        self.folder.json(WEATHER_ERRORS, lists)
        return errors

    def can_issue(self, days: Days, mode: str) -> Bools:
        """[day] whether there is a weather forecast, if the mode needs one."""
        return np.isin(days, self.archive.issues if self.archive and mode == "file" else days)

    def history(self, forcing: Forcing, observed: Floats, flows: Mapping[str, Flows]) -> History:
        used = observed.copy() if self.settings.update else observed * np.nan
        findings = tuple(background_check(self.data, forcing.days, used, flows, self.manifest.experiment.quality))
        for each in findings:
            used[left_out([each], forcing.days), self.data.gauges.index(each.at)] = np.nan
        return History(self.data.basin, forcing, used, flows, findings)

    def issue(
        self,
        mode: str,
        history: History,
        issues: Ints,
        models: FittedModels | None = None,
        progress: Progress = no_progress,
    ) -> dict[str, Prediction]:
        fits, raws = self.fit(mode), self.raw(mode, history, issues, models or self.models, progress)
        with located("postprocessing"):
            return {name: self.manifest.experiment.postprocessing.apply(fits[name], raw) for name, raw in raws.items()}

    def learned_from(self, mode: str) -> str:
        """Weather forecasts that do not reach back into the calibration period get the error model of `none`."""
        too_few = mode == "file" and mode not in self.fits and len(self._past_issues(mode)) < FEWEST_ARCHIVED
        return "none" if too_few else mode

    def fit(self, mode: str) -> Fits:
        if (mode := self.learned_from(mode)) not in self.fits:
            name, issues = f"forecasts/postprocessing-{mode}.json", self._past_issues(mode)
            weather = self.ahead(mode, self.data.forcing)(self.data.forcing.days[issues]) if mode == "file" else ()
            fits = {name: fitted.fingerprint for name, fitted in self.models.items()}
            fingerprint = digest(fits, fit_settings(self.manifest), weather, self.manifest.code("postprocessing"))
            if not (stored := self.folder.recall(name, fingerprint)):
                with self.screen.task("learning the forecasts' errors") as progress, located("postprocessing"):
                    stored = {"fingerprint": fingerprint, "files": {}, "models": self._learn(mode, issues, progress)}
            self.folder.json(name, stored)
            self.fits[mode] = stored["models"]
        return self.fits[mode]

    def _learn(self, mode: str, issues: Ints, progress: Progress) -> Fits:
        data, models = self.data, cross_validated(self.models)
        history = self.history(data.forcing, data.observed, predict_all(models, data.basin, data.forcing))
        return {
            name: self.manifest.experiment.postprocessing.fit(
                evolve(raw, other_evidence=other_evidence(models, [name])),
                data.observed,
                calibrated_parameters(models, name),
            )
            for name, raw in self.raw(mode, history, issues, models, progress).items()
        }

    def raw(
        self, mode: str, history: History, issues: Ints, models: FittedModels, progress: Progress
    ) -> dict[str, RawOutput]:
        settings, days = self.settings, history.forcing.days
        forecasts = raw_forecasts(models, history, issues, self.ahead(mode, history.forcing), settings, mode, progress)
        valid = days[issues, None] + np.arange(1, settings.horizon + 1)
        # The pull toward it that was learned without weather would be too strong for a forecast with weather.
        faded = mode == "file" and settings.correct_weather and self.learned_from(mode) == mode
        climatology = self.climatology(self.data, valid) if mode == "none" or faded else None
        shared: dict[str, Any] = {"basin": history.basin, "days": days, "observed": history.observed, "issues": issues}
        shared |= {"weather": mode, "climatology": climatology, "reconcile": settings.reconcile}
        return {n: RawOutput(simulation=history.flows[n], members=each, **shared) for n, each in forecasts.items()}

    def _past_issues(self, mode: str) -> Ints:
        """Those with a reading at some lead. With no record to learn from, the first day alone."""
        data, horizon = self.data, self.settings.horizon
        usable = data.within("calibration", "validation") & self.can_issue(data.forcing.days, mode)
        read = np.isfinite(data.observed[:, data.gauged]).any(axis=1).cumsum()
        issues = np.flatnonzero(usable[:-horizon] & (read[horizon:] > read[:-horizon]))
        return issues if len(issues) else np.zeros(1, dtype=int)

    def ahead(self, mode: str, forcing: Forcing) -> WeatherAhead:
        if mode == "observed":
            return as_observed(forcing, self.settings.horizon)
        if mode == "file" and self.archive:
            return as_forecast(self.archive, self.data.basin, self.past, self.weather_errors, self.settings.traces)
        return earlier_years(self.past, self.settings.horizon, self.settings.traces)


def fit_settings(manifest: Manifest) -> tuple[object, ...]:
    """The options on which the post-processor's fit depends."""
    settings = manifest.experiment.forecast or Forecast()
    options = settings.horizon, settings.traces, settings.update, settings.correct_weather, settings.mode == "none"
    return manifest.experiment.postprocessing, *options
