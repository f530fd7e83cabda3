"""The manifest's top level."""

from itertools import combinations
from pathlib import Path

import numpy as np
from attrs import frozen

from hydrofw.basin.sources import BasinSource, GaugeSite
from hydrofw.contracts.arrays import Bools, Days
from hydrofw.contracts.errors import InputError, Problems
from hydrofw.contracts.options import option
from hydrofw.contracts.period import DAYS_PER_YEAR, Period
from hydrofw.contracts.postprocessing import PostProcessor
from hydrofw.contracts.protocols import Combiner, ForcingProvider, LearnedModel, ProcessModel
from hydrofw.io import limits
from hydrofw.io.columns import Series
from hydrofw.manifest.calibration import Calibration
from hydrofw.manifest.evaluation import Evaluation
from hydrofw.manifest.forecast import Forecast
from hydrofw.manifest.observations import ObservationSource
from hydrofw.manifest.plants import Plant
from hydrofw.manifest.projections import Projections
from hydrofw.manifest.quality import Quality
from hydrofw.manifest.structures import Abstraction, Lake, Reservoir, Structure, Transfer
from hydrofw.manifest.studies import Scenario, Sensitivity, Study


@frozen
class GaugeSource(GaugeSite):
    """A point on the river; without `discharge`, an ungauged one."""

    discharge: Series | None = option("The measured flow.", None)


@frozen
class Periods:
    """Spans of days, both ends included, that must not overlap."""

    warm_up: Period | None = option("Simulated but never scored; by default the year before the first period.", None)
    calibration: Period | None = option("The observations that models are fitted to.", None)
    validation: Period | None = option("For early stopping and the choice of settings.", None)
    test: Period | None = option("Only scored: nothing that is fitted or chosen sees it.", None)

    def __attrs_post_init__(self) -> None:
        if not self.scored:
            raise InputError(
                "give at least one of calibration, validation and test, as in calibration = [2001-01-01, 2020-12-31]"
            )
        problems = Problems(
            f"periods overlap: {first} ({one}) and {second} ({other}); end one before the other starts"
            for (first, one), (second, other) in combinations(self.named.items(), 2)
            if one.overlaps(other)
        )
        if self.warm_up and self.warm_up.start > self.span.start:
            problems.append(f"warm_up ({self.warm_up}) must come before the other periods")
        if self.span.start.year < 1000 or self.span.end.year > 3000:
            problems.append(f"found {self.span}; give years from 1000 to 3000")
        problems.raise_any()
        limits.refuse_over(
            limits.DAYS, (self.span.end - (self.warm_up or self.span).start).days, "days", "shorten them"
        )

    @property
    def scored(self) -> dict[str, Period]:
        return {name: period for name in ("calibration", "validation", "test") if (period := getattr(self, name))}

    @property
    def named(self) -> dict[str, Period]:
        """The scored ones, and the warm-up if it is given."""
        return self.scored | ({"warm_up": self.warm_up} if self.warm_up else {})

    def within(self, days: Days, *names: str) -> Bools:
        """[day] whether it lies in one of the named periods, which need not exist."""
        spans = [span.holds(days) for name, span in self.scored.items() if name in names]
        return np.asarray(np.any([np.zeros(len(days), dtype=bool), *spans], axis=0))

    @property
    def span(self) -> Period:
        return Period(min(each.start for each in self.scored.values()), max(each.end for each in self.scored.values()))


@frozen
class Experiment:
    """One basin, its data and the models to run on it. Paths are relative to the manifest."""

    name: str = option("The report's title; by default the manifest's file name.", "")
    seed: int = option("The same seed and data give the same results.", 0, minimum=0, maximum=2**31 - 1)
    plugins: tuple[Path, ...] = option("Python files with plugins. Reading the manifest runs their code.", ())
    basin: BasinSource | None = option("Not needed when the forcing is a data set such as CAMELS.", None)
    gauges: dict[str, GaugeSource] = option("By name.", {})
    forcing: ForcingProvider = option("The weather.")
    periods: Periods = option("Which days serve what.")
    reservoirs: dict[str, Reservoir] = option("By name.", {})
    lakes: dict[str, Lake] = option("By name.", {})
    abstractions: dict[str, Abstraction] = option("By name.", {})
    transfers: dict[str, Transfer] = option("By name.", {})
    quality: Quality = option("Values to keep or leave out, whatever the quality control finds.", Quality())
    observations: dict[str, ObservationSource] = option("By name, evidence other than a gauge's daily discharge.", {})
    calibration: Calibration = option(
        "For every process model; [calibration.<model>] overrides it for one.", implied={}
    )
    models: dict[str, ProcessModel | LearnedModel] = option("By name.", {})
    combiners: dict[str, Combiner] = option("By name, models of other models.", {})
    postprocessing: PostProcessor = option("Error updating and prediction intervals.", implied="regression")
    evaluation: Evaluation = option("Scores and floods.", Evaluation())
    forecast: Forecast | None = option("Hindcasts over the test period, and the set-up for daily forecasts.", None)
    plants: dict[str, Plant] = option("By name, run-of-river hydropower plants.", {})
    study: Study = option("Repeats of the run.", Study())
    scenarios: dict[str, Scenario] = option("By name, other climates for the fitted process models.", {})
    projections: Projections | None = option("Climate models' weather for the fitted process models.", None)
    sensitivity: Sensitivity | None = option("Which parameters matter.", None)

    def __attrs_post_init__(self) -> None:
        gauges, advice = len(self.gauges), "split them over several manifests"
        limits.refuse_over(limits.GAUGES, gauges, "gauges", advice)
        years = gauges * len(self.periods.span) / DAYS_PER_YEAR
        limits.refuse_over(limits.GAUGE_YEARS, years, "gauge-years", "shorten the periods, or split the basin")
        for name in ("plants", "scenarios", "structures"):
            limits.refuse_over(limits.NAMED_TABLES, len(getattr(self, name)), name, advice)

    @property
    def structures(self) -> dict[str, Structure]:
        return {**self.reservoirs, **self.lakes, **self.abstractions, **self.transfers}
