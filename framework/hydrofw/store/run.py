"""Reading a run folder."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from attrs import field, frozen

from hydrofw.basin.storage import load_basin
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.protocols import RECOMMENDED
from hydrofw.store.folder import Folder
from hydrofw.store.record import read_record
from hydrofw.store.staging import READY

if TYPE_CHECKING:
    import xarray


@frozen
class Run:
    """The results in a run folder, as pandas objects. docs/reference/run-folder.md describes each file."""

    folder: Path = field(converter=Path)

    @cached_property
    def record(self) -> dict[str, Any]:
        """The content of run.json."""
        return read_record(self.source)

    @property
    def source(self) -> Path:
        """Where the run is whole: the folder itself, unless its files are still being copied into place."""
        return self.folder / READY if (self.folder / READY / "run.json").is_file() else self.folder

    @property
    def gauges(self) -> list[str]:
        return list(self.record["gauges"])

    @property
    def models(self) -> list[str]:
        """Models and combiners, each after its members."""
        return list(self.record["models"])

    @property
    def recommended(self) -> str | None:
        """The name of the model that gives the run's one answer, if there is one."""
        return next((name for name, own in self.record["models"].items() if own.get("use") == RECOMMENDED), None)

    @cached_property
    def basin(self) -> Basin:
        return load_basin(self.file("basin.npz"))

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.table("scores.csv")

    def discharge(self, gauge: str) -> pd.DataFrame:
        """By date: `observed`, each model and each baseline, in m³/s."""
        return self.table(f"discharge/{gauge}.csv")

    def weather(self, gauge: str) -> pd.DataFrame:
        """By date: the sources' weather averaged over the area above the gauge."""
        return self.table(f"weather/{gauge}.csv")

    def forecasts(self, gauge: str) -> pd.DataFrame:
        return self.table(f"forecasts/{gauge}.csv")

    def parameters(self, model: str) -> pd.DataFrame:
        return self.table(f"models/{model}/parameters.csv").set_index("name")

    def components(self, model: str, gauge: str) -> pd.DataFrame:
        """By date: the parts of the model's discharge, in m³/s."""
        return self.table(f"models/{model}/components/{gauge}.csv")

    def sources(self, model: str, gauge: str) -> pd.DataFrame:
        """By date: the model's discharge from rain, snowmelt and ice melt in m³/s, with any members' 90 % intervals."""
        return self.table(f"models/{model}/sources/{gauge}.csv")

    def to_xarray(self) -> "xarray.Dataset":
        """Discharge, forecasts and weather at all gauges, with CF attributes."""
        from hydrofw.store.dataset import to_dataset

        return to_dataset(self)

    def has(self, name: str) -> bool:
        """Whether the last run wrote this file; an earlier run's leftovers do not count."""
        return name in self.record["files"]

    def file(self, name: str) -> Path:
        """The path of one of the run's files, which must be as it was written."""
        if not self.has(name):
            raise InputError(f"{self.folder}: this run has no {name}")
        if not Folder(self.source).intact(name, self.record["files"][name]):
            raise InputError(f"{self.folder / name}: it is damaged, edited or missing; `hydrofw run` makes it again")
        return self.source / name

    def table(self, name: str) -> pd.DataFrame:
        """Any CSV file of the run, indexed by its `date` column if it has one."""
        # In tables of flows the headings are the user's own names.
        of_flows = {"discharge", "design", "components"} & {*name.split("/")[:-1:2]}
        texts = dict.fromkeys(
            () if of_flows else ("above", "climate_model", "gauge", "model", "name", "plant", "scenario", "unit"), str
        )
        table = pd.read_csv(self.file(name), dtype=texts, keep_default_na=False, na_values=[""])
        for column in table.columns.intersection(["date", "issue_date", "valid_date"]):
            table[column] = pd.to_datetime(table[column], format="%Y-%m-%d")
        return table.set_index("date") if "date" in table else table
