"""Reading a batch's folder."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path

import pandas as pd
from attrs import field, frozen

from hydrofw.contracts.errors import InputError
from hydrofw.store.run import Run

BATCH_FILES = ("runs", "runs.csv", "scores.csv", "attention.csv", "report.html")
NUMBERS = dict.fromkeys(("seconds", "lead", "value", "days", "score", "weight"), "float64") | {"rank": "int64"}
FIRST_RANKS = 5
"""So many of the runs that need attention are shown in full."""


@frozen
class Batch:
    """The results of `hydrofw batch`. Its tables start with `run`, `manifest` and the keys that were varied."""

    folder: Path = field(converter=Path)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run, with its `status`, `seconds` and `problem`."""
        return self._table("runs.csv")

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The scores.csv of every finished run."""
        return self._table("scores.csv")

    @cached_property
    def attention(self) -> pd.DataFrame:
        """By `rank`, a row for each `reason` why a run needs a person's attention, with its `detail`."""
        return self._table("attention.csv")

    @cached_property
    def reasons(self) -> dict[str, list[str]]:
        """The same as sentences, by run. They name the gauge if a run's are about several."""
        table = self.attention
        several = table["gauge"].replace("", None).groupby(table["run"]).transform("nunique") > 1
        places = (" at " + table["gauge"]).where(several & (table["gauge"] != ""), "")
        sentences = table["reason"].str.capitalize() + places + ": " + table["detail"]
        return {str(run): own.tolist() for run, own in sentences.groupby(table["run"], sort=False)}

    @property
    def failures(self) -> pd.DataFrame:
        return self.runs[self.runs["status"] != "done"]

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def run(self, name: str) -> Run:
        return Run(self.folder / "runs" / name)

    def title(self, run: str) -> str:
        """With the basin's own name, if that says more."""
        return run if (name := self._names.get(run, "")) in run else f"{run} ({name})"

    @cached_property
    def _names(self) -> dict[str, str]:
        return dict(zip(self.runs["run"], self.runs.get("name", ()), strict=False))

    @cached_property
    def judged(self) -> pd.DataFrame:
        """The scores of one period, the most telling that any run has, so that none is set beside a fitted one."""
        present = set(self.scores["period"])
        period = next((name for name in ("test", "validation") if name in present), "calibration")
        return self.scores[self.scores["period"] == period]

    def summary(self, metric: str = "nse") -> pd.DataFrame:
        """By model: `count`, `min`, the quartiles and `max` of its judged simulations, over all runs and gauges."""
        rows = self.judged[(self.judged["metric"] == metric) & self.judged["lead"].isna()]
        return rows.groupby("model", sort=False)["value"].describe().drop(columns=["mean", "std"])

    def _table(self, name: str) -> pd.DataFrame:
        if not (self.folder / name).is_file():
            raise InputError(f"{self.folder}: it has no {name}; give a folder that `hydrofw batch` finished")
        blanks = {column: [""] for column in NUMBERS}
        kinds = defaultdict(lambda: "str", NUMBERS)
        table = pd.read_csv(self.folder / name, dtype=kinds, keep_default_na=False, na_values=blanks)
        return table.replace(r"^'(?=-[\d.])", "", regex=True)  # a negative setting was guarded like a formula
