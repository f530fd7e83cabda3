"""A fitted run's forecaster. Hindcasts and daily forecasts go through it alike, which is why they agree."""

from collections.abc import Mapping

import numpy as np
from attrs import evolve, field, frozen

from hydrofw.contracts.arrays import Days, Floats, Ints
from hydrofw.contracts.digest import digest, source_digest
from hydrofw.contracts.flows import Flows
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.learning import Progress, no_progress
from hydrofw.manifest.forecast import Forecast
from hydrofw.store.folder import Folder
from hydrofw.workflow.fitting.fitted import Fleet, predict_all
from hydrofw.workflow.forecasting.finishing import Finisher, Issued, learn_lessons, mean_flow
from hydrofw.workflow.forecasting.raw import Ahead, History, Raw, raw_forecasts, valid_rows
from hydrofw.workflow.forecasting.reconciling import find_reaches
from hydrofw.workflow.forecasting.weather import Archive, as_observed, earlier_years
from hydrofw.workflow.inputs.loading import Data
from hydrofw.workflow.results.climatology import other_years
from hydrofw.workflow.results.uncertainty import calibrated_parameters
from hydrofw.workflow.screen import SILENT, Screen

FEWEST_ARCHIVED = 180


@frozen(eq=False)
class Service:
    """Its modes are the sources of the weather ahead: `none`, `observed` and `file`."""

    settings: Forecast
    archive: Archive | None
    data: Data
    """For fitting."""
    fleet: Fleet
    folder: Folder
    screen: Screen = SILENT
    _finishers: dict[str, Finisher] = field(factory=dict, init=False)

    def history(self, forcing: Forcing, observed: Floats, flows: Mapping[str, Flows]) -> History:
        return History(self.data.basin, forcing, observed if self.settings.update else observed * np.nan, flows)

    def issue(
        self, mode: str, history: History, issues: Ints, fleet: Fleet | None = None, progress: Progress = no_progress
    ) -> dict[str, Issued]:
        finisher, usual = self.finisher(mode), self._usual(mode, history.forcing.days[issues])
        raws = raw_forecasts(fleet or self.fleet, history, issues, self._ahead(mode, history.forcing), progress)
        agree = self.settings.reconcile
        return {name: finisher.finish(name, raw, history, issues, usual, agree) for name, raw in raws.items()}

    def learned_from(self, mode: str) -> str:
        """Weather forecasts that do not reach back into the calibration period get the wider bands of `none`."""
        return "none" if mode == "file" and len(self._past_issues(mode)) < FEWEST_ARCHIVED else mode

    def finisher(self, mode: str) -> Finisher:
        if (taught := self.learned_from(mode)) not in self._finishers:
            self._finishers[taught] = self._stored_finisher(taught)
        return self._finishers[taught]

    def _stored_finisher(self, taught: str) -> Finisher:
        """Learned from the calibration period on first use, and kept in the run folder."""
        name, issues = f"forecasts/lessons-{taught}-{self.settings.mode}.json", self._past_issues(taught)
        archived = (
            self._ahead(taught, self.data.forcing).weather(self.data.forcing.days[issues]) if taught == "file" else ()
        )
        settings = (self.settings.horizon, self.settings.traces, self.settings.update)
        models = [fitted.fingerprint for fitted in self.fleet.values()]
        fingerprint = digest(list(self.fleet), models, settings, archived, source_digest("hydrofw"))
        if stored := self.folder.recall(name, fingerprint):
            self.folder.keep(name)
            return Finisher.from_json(stored)
        with self.screen.task("learning the forecasts' errors") as progress:
            finisher = self._learn(taught, issues, progress)
        self.folder.json(name, {"fingerprint": fingerprint, "files": {}} | finisher.as_json())
        return finisher

    def _learn(self, mode: str, issues: Ints, progress: Progress) -> Finisher:
        data, lessons = self.data, []
        if len(issues):
            flows = predict_all(self.fleet, data.basin, data.forcing, out_of_sample=True)
            history = evolve(self.history(data.forcing, data.observed, flows), out_of_sample=True)
            usual = self._usual(mode, data.forcing.days[issues])
            for name, raw in raw_forecasts(
                self.fleet, history, issues, self._ahead(mode, data.forcing), progress
            ).items():
                # Earlier years' spread says nothing of the spread of an ensemble, which may borrow these lessons.
                plain = Raw(raw.mean, raw.spread * (mode == "file"))
                parameters = calibrated_parameters(self.fleet, name)
                lessons += learn_lessons(name, plain, history, issues, usual, data.observed, parameters)
        return Finisher(lessons, find_reaches(data.basin, data.observed), mean_flow(data.observed))

    def _past_issues(self, mode: str) -> Ints:
        days = self.data.forcing.days
        usable = self.data.within("calibration", "validation") & self.data.gauged.any()
        usable &= self.archive.covers(days) if self.archive and mode == "file" else True
        return np.flatnonzero(usable[: -self.settings.horizon])

    def _ahead(self, mode: str, forcing: Forcing) -> Ahead:
        horizon, library = self.settings.horizon, self.data.forcing
        if self.data.periods.calibration:  # not from a test period that comes before it
            library = library.rows(
                slice(max(int(self.data.within("calibration", "validation").argmax()) - 366, 0), None)
            )
        if mode == "observed":
            weather = as_observed(forcing, horizon)
        elif mode == "file" and self.archive:
            weather = self.archive.weather(self.data.basin, library)
        else:
            weather = earlier_years(library, horizon, self.settings.traces)
        return Ahead(mode, weather, blind=self.settings.mode == "none")

    def _usual(self, mode: str, days: Days) -> Floats | None:
        ahead = valid_rows(np.zeros(1, dtype=int), self.settings.horizon)
        return other_years(self.data, days[:, None] + ahead) if mode == "none" else None
