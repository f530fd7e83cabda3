"""A run's calibrated process model behind the Basic Model Interface, for coupling. It needs the extra `bmi`."""

from datetime import date, timedelta
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from attrs import frozen
from bmipy import Bmi

from hydrofw.contracts.arrays import Floats, Ints
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.errors import InputError, located, suggest
from hydrofw.contracts.flows import Simulation
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.learning import Inputs
from hydrofw.contracts.options import option
from hydrofw.contracts.period import Period
from hydrofw.fitting.fitted import Calibrated
from hydrofw.manifest.document import parse, read_text
from hydrofw.manifest.structuring import Structurer
from hydrofw.runs.reopening import reopen
from hydrofw.store.dataset import gauge_positions

FIRST_YEAR = timedelta(days=365)
"""A model's start may depend on this much weather, so it cannot be stepped through."""
UNITS = {
    "precipitation": "mm d-1",
    "temperature": "degC",
    "pet": "mm d-1",
    "lai": "1",
    "swe": "mm",
    "snow_cover": "1",
    "mass_balance": "mm d-1",
    "glacier_area": "m2",
    "glacier_volume": "m3",
    ".storage_hm3": "hm3",
    **dict.fromkeys((".inflow", ".release", ".withdrawal", ".evaporation", ".shortfall"), "m3 s-1"),
}
BASIN, GAUGES = 0, 1
"""Grid numbers. After them, each input has a grid of its own sources."""


@frozen
class Configuration:
    run: Path = option("A folder that `hydrofw run` wrote.")
    model: str | None = option("By default the run's only process model.", None)
    start: date | None = option("The first day to step through; by default the first after the warm-up.", None)
    end: date | None = option("The last; by default the run's. Beyond the run, every input must be set.", None)
    trust_plugins: bool = option("Run the Python files that the run names, even if you have not run them yet.", False)


def _node_coordinates(basin: Basin, forcing: Forcing) -> list[Floats]:
    """By grid, [axis, node]: longitude and latitude, or else the node's number, where no position is known."""
    places = gauge_positions(basin)
    gauges = [places["longitude"], places["latitude"]] if "longitude" in places else [np.arange(len(basin.gauges))]
    sources = ([np.arange(len(each.names))] for each in forcing.variables.values())
    return [np.array(axes, dtype=float) for axes in (np.empty((0, 1)), gauges, *sources)]


class HydrofwBmi(Bmi):  # type: ignore[misc]
    """Time is in days since the start. Inputs are for the coming day, and outputs for the day just run."""

    def initialize(self, config_file: str | Path) -> None:
        """From a TOML file with the keys of `Configuration`, or from a run folder."""
        path = Path(config_file)
        table = {"run": path.resolve().as_posix()} if path.is_dir() else parse(read_text(path), {}, path)
        with located(str(path)):
            settings: Configuration = Structurer(path.parent).build(Configuration, table, "")
        _, data, stored = reopen(settings.run, trust_plugins=settings.trust_plugins)
        models = {name: fitted.model for name, fitted in stored.items() if isinstance(fitted.model, Calibrated)}
        self._name = settings.model or (next(iter(models)) if len(models) == 1 else "")
        if self._name not in models:
            raise InputError(
                f"{path}: `model` must name one of the run's process models; {suggest(self._name, models)}"
            )
        self._model, self._forcing, self._gauges = models[self._name], data.forcing, tuple(data.gauges)
        self._basin, known = data.basin, data.forcing.period
        earliest, latest = known.start + FIRST_YEAR, known.end + timedelta(days=1)
        start = settings.start or max(earliest, data.periods.span.start)
        if not earliest <= start <= latest:
            raise InputError(
                f"{path}: start is {start}; after a year of warm-up, give a day from {earliest} to {latest}"
            )
        with located(f"{path}: end"):
            self._period = Period(start, settings.end or known.end)
        self._first, self._time = (start - known.start).days, 0
        self._inputs = {name: np.empty(len(each.names)) for name, each in data.forcing.variables.items()}
        self._outputs: dict[str, Floats] = {}
        lead_in = self._model.predict(Inputs(data.basin, data.forcing.rows(slice(self._first))))
        if not lead_in.state:
            raise InputError(f"{self._name}: the model gives no state, so it cannot be run a day at a time")
        self._grids = dict.fromkeys(("discharge", *lead_in.components), GAUGES) | dict.fromkeys(lead_in.series, BASIN)
        self._grids |= {name: grid for grid, name in enumerate(self._inputs, GAUGES + 1)}
        self._nodes = _node_coordinates(data.basin, data.forcing)
        self._show(lead_in)

    def update(self) -> None:
        self.update_until(self._time + 1)

    def update_until(self, time: float) -> None:
        """Inputs that were set apply to the first of these days, and the run's own weather to the others."""
        if not self._time <= time <= len(self._period) or time % 1:
            raise InputError(
                f"the time is {time}; give a whole number of days from {self._time} to {len(self._period)}"
            )
        if time == self._time:
            return
        days = np.datetime64(self._period.start) + np.arange(self._time, int(time))
        values = {name: self._own(name, len(days)) for name in self._inputs}
        for name, each in values.items():
            each[0] = self._inputs[name]
            for day in np.flatnonzero(~np.isfinite(each).all(axis=1))[:1]:
                raise InputError(f"there is no {name} for {days[day]}; set it, and update one day at a time")
            if name != "temperature" and each.min() < 0:
                raise InputError(
                    f"{name} on {days[0]} is {each.min():g}; give 0 or more, in {self.get_var_units(name)}"
                )
        forcing = self._forcing.with_values(days, values)
        simulation = self._model.predict(Inputs(self._basin, forcing), self._state)
        self._time = int(time)
        self._show(simulation)

    def finalize(self) -> None:
        """Nothing is held open."""

    def _own(self, name: str, days: int) -> Floats:
        """The run's weather from the coming day on; NaN beyond its end."""
        known = self._forcing[name].values[self._first + self._time :][:days]
        return np.concatenate([known, np.full((days - len(known), known.shape[1]), np.nan)])

    def _show(self, simulation: Simulation) -> None:
        """Arrays are filled in place, so that those from `get_value_ptr` stay current."""
        self._state = simulation.state
        for name, values in {"discharge": simulation.discharge, **simulation.components, **simulation.series}.items():
            self._outputs.setdefault(name, np.empty(values[-1].size))[:] = values[-1]
        for name, values in self._inputs.items():
            values[:] = self._own(name, 1)[0]

    def get_node_names(self, name: str) -> tuple[str, ...]:
        """Beyond the standard: the gauges or weather sources that a variable's values are for."""
        if name in self._inputs:
            return self._forcing[name].names
        return self._gauges if self.get_var_grid(name) == GAUGES else ("basin",)

    def get_component_name(self) -> str:
        return f"hydrofw {self._name}" if hasattr(self, "_name") else "hydrofw"

    def get_input_var_names(self) -> tuple[str, ...]:
        return tuple(self._inputs)

    def get_output_var_names(self) -> tuple[str, ...]:
        return tuple(self._outputs)

    def get_input_item_count(self) -> int:
        return len(self._inputs)

    def get_output_item_count(self) -> int:
        return len(self._outputs)

    def get_value_ptr(self, name: str) -> Floats:
        return (self._inputs if self.get_var_grid(name) > GAUGES else self._outputs)[name]

    def get_value(self, name: str, dest: Floats) -> Floats:
        dest[:] = self.get_value_ptr(name)
        return dest

    def get_value_at_indices(self, name: str, dest: Floats, inds: Ints) -> Floats:
        dest[:] = self.get_value_ptr(name)[inds]
        return dest

    def set_value(self, name: str, src: Floats) -> None:
        self.set_value_at_indices(name, slice(None), src)

    def set_value_at_indices(self, name: str, inds: Ints | slice, src: Floats) -> None:
        if name not in self._inputs:
            raise InputError(f"{name!r} is not an input; {suggest(name, self._inputs)}")
        self._inputs[name][inds] = src

    def get_var_grid(self, name: str) -> int:
        if name not in self._grids:
            raise InputError(f"there is no variable {name!r}; {suggest(name, self._grids)}")
        return self._grids[name]

    def get_var_units(self, name: str) -> str:
        return "m3 s-1" if self.get_var_grid(name) == GAUGES else UNITS.get(name[max(name.rfind("."), 0) :], "")

    def get_var_type(self, name: str) -> str:
        return str(self.get_value_ptr(name).dtype)

    def get_var_itemsize(self, name: str) -> int:
        return self.get_value_ptr(name).itemsize

    def get_var_nbytes(self, name: str) -> int:
        return self.get_value_ptr(name).nbytes

    def get_var_location(self, name: str) -> str:
        return "node"

    def get_start_time(self) -> float:
        return 0.0

    def get_current_time(self) -> float:
        return float(self._time)

    def get_end_time(self) -> float:
        return float(len(self._period))

    def get_time_step(self) -> float:
        return 1.0

    def get_time_units(self) -> str:
        return f"days since {self._period.start}"

    def get_grid_type(self, grid: int) -> str:
        return "scalar" if grid == BASIN else "unstructured"

    def get_grid_rank(self, grid: int) -> int:
        return len(self._nodes[grid])

    def get_grid_size(self, grid: int) -> int:
        return int(self._nodes[grid].shape[1])

    def get_grid_x(self, grid: int, x: Floats) -> Floats:
        return self._coordinate(grid, 0, x)

    def get_grid_y(self, grid: int, y: Floats) -> Floats:
        return self._coordinate(grid, 1, y)

    def get_grid_z(self, grid: int, z: Floats) -> Floats:
        return self._coordinate(grid, 2, z)

    def _coordinate(self, grid: int, axis: int, dest: Floats) -> Floats:
        if axis >= (rank := self.get_grid_rank(grid)):
            raise NotImplementedError(f"grid {grid} has rank {rank}, and so no {'xyz'[axis]}")
        dest[:] = self._nodes[grid][axis]
        return dest

    def get_grid_edge_count(self, grid: int) -> int:
        return 0

    def _no_cells(self, grid: int, *_: Any) -> NoReturn:
        raise NotImplementedError("the grids are sets of points, with no shape, spacing, edges or faces")

    get_grid_node_count, get_grid_face_count = get_grid_size, get_grid_edge_count
    get_grid_shape = get_grid_spacing = get_grid_origin = get_grid_edge_nodes = _no_cells
    get_grid_face_edges = get_grid_face_nodes = get_grid_nodes_per_face = _no_cells
