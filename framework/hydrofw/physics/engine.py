"""The simulator that the physical models share. A model brings only what happens below the surface."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, lru_cache, partial
from itertools import accumulate, islice
from typing import Any, Protocol

import numba
import numpy as np
from attrs import evolve, frozen

from hydrofw.contracts.arrays import Floats, Ints
from hydrofw.contracts.flows import Balance, Flows, Members, Simulation, State
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.learning import Outlook
from hydrofw.contracts.parameters import Space
from hydrofw.physics.compiling import kernel
from hydrofw.physics.downscaling import Downscaling
from hydrofw.physics.glacier_prior import balance_priors, glacier_store
from hydrofw.physics.hindcast_schedule import hindcast_schedule
from hydrofw.physics.parameters import EXTENSIONS
from hydrofw.physics.response_units import ICE_DENSITY, ResponseUnits
from hydrofw.physics.simd import WIDTH
from hydrofw.physics.surface import (
    FROM_ICE,
    FROM_SNOW,
    MELTS,
    DailySums,
    Fluxes,
    Ground,
    Pack,
    Surface,
    Timeline,
    Totals,
)

SPIN_UP_DAYS = 365
UNIT_DAYS_AT_ONCE = 1_000_000
"""A simulation takes its weather in blocks of this size, which bounds the memory."""
CACHE_LINE = 64
"""Bytes."""


class RunoffModel(Protocol):
    """A model's own stores and routing.

    Its parameters and stores are NamedTuples of arrays whose last axis is the parameter set. The engine casts them to
    float64 for one set, or to float32 for a batch.
    """

    @property
    def components(self) -> tuple[str, ...]: ...

    @property
    def traces_melt(self) -> bool:
        """Whether the kernel sets `Surface.traced`."""

    def parameters(self, values: Mapping[str, Floats]) -> Any:
        """What the kernel reads, from each parameter's [parameter set] values."""

    def empty(self, values: Mapping[str, Floats]) -> Any:
        """The stores before any rain."""

    def settle(self, parameters: Any, stores: Any) -> None:
        """After a year of spin-up, move the slow stores near equilibrium."""

    def advance(self, timeline: Timeline, ground: Ground, arrays: tuple[Surface, Any, Any, Floats]) -> None:
        """Run the kernel on the surface, parameters and stores. The last array takes [day, gauge, component] m³/s."""

    def storage(self, stores: Any) -> Mapping[str, Floats]:
        """Per store, [gauge] mm over the area above it, from the stores of one parameter set."""

    def maps(self, first: Any, last: Any, days: int) -> Mapping[str, Floats]:
        """[cell] maps of its own, from the stores before and after a run."""


class ModelRun:
    """The arrays of one parameter set in float64, or of WIDTH sets in float32, and room for so many days' results."""

    def __init__(
        self,
        runoff: RunoffModel,
        downscaling: Downscaling,
        given: Mapping[str, Floats],
        days: int,
        recorded: bool,
        traced: bool = False,
    ) -> None:
        units, width = downscaling.units, len(given["snow_threshold"])
        precision, gauges = np.float32 if width > 1 else np.float64, len(units.basin.gauges)
        values = {each.name: np.full(width, each.neutral) for each in EXTENSIONS if each.name not in given} | {**given}

        def zeros(*shape: int) -> Floats:
            return np.zeros((*shape, width), precision)

        kinds: tuple[Any, ...] = Pack, Fluxes, Totals
        pack, fluxes, totals = (kind(*zeros(len(kind._fields), len(units))) for kind in kinds)
        memory, pack, self.stores = _in_one_array(precision, 2, pack, runoff.empty(values))
        _, fluxes, totals, parameters, self.parameters = _in_one_array(
            precision, 1, fluxes, totals, downscaling.parameters(values), runoff.parameters(values)
        )
        pack.ice[:], pack.extent[:] = units.ice[:, None], 1
        self.sums = DailySums(*zeros(2, days * recorded, gauges), *zeros(5, days * recorded))
        self.traced = zeros(days * traced, gauges, len(MELTS))
        self.surface = Surface(parameters, pack, fluxes, totals, self.sums, zeros(gauges, 2), memory, self.traced)
        self.runoff, self.ground = runoff, downscaling.ground[precision]
        self.state: dict[str, Floats] = pack._asdict() | self.stores._asdict()
        self.flows = zeros(days, gauges, len(runoff.components))

    def advance(self, timeline: Timeline, days: slice) -> None:
        """The timeline's results go to these days."""
        surface = self.surface._replace(sums=_cut(self.sums, days), traced=self.traced[days])
        self.runoff.advance(timeline, self.ground, (surface, self.parameters, self.stores, self.flows[days]))

    def spin_up(self, year: Timeline) -> None:
        """Fill the stores, with the glaciers held fixed and nothing recorded."""
        flows, traced = (
            np.empty_like(each, shape=(SPIN_UP_DAYS * bool(len(each)), *each.shape[1:]))
            for each in (self.flows, self.traced)
        )
        surface = self.surface._replace(sums=_cut(self.sums, slice(0)), traced=traced)
        arrays = surface, self.parameters, self.stores, flows
        self.runoff.advance(year._replace(evolving=np.zeros(SPIN_UP_DAYS, bool)), self.ground, arrays)
        self.runoff.settle(self.parameters, self.stores)
        surface.pack.ice_gain[:] = 0


@frozen(eq=False)
class Engine:
    """A `Simulator` with all the fast paths. Without a state it spins up on the first year, if there is one."""

    space: Space
    units: ResponseUnits
    runoff: RunoffModel
    spin_up: bool = True

    def simulate(self, values: Mapping[str, float], forcing: Forcing, state: State | None = None) -> Simulation:
        run = self._simulate(self._columns([values]), forcing, _as_one_member(state), 1)
        return evolve(run, state={name: each[0] for name, each in run.state.items()}, members=None)

    def simulate_members(
        self, sets: Sequence[Mapping[str, float]], forcing: Forcing, state: State | None
    ) -> Simulation:
        return self._simulate(self._columns(sets), forcing, state, WIDTH)

    def outputs(self, sets: Floats, forcing: Forcing, wanted: Collection[str]) -> Mapping[str, Floats]:
        downscaling, series, days = self._downscaling(forcing), set(wanted) - {"discharge"}, len(forcing.days)
        timeline = downscaling.whole if WIDTH > 1 else downscaling.timeline(slice(days))
        discharge = np.empty((len(sets), days, len(self.units.basin.gauges)), np.float32)
        log_prior = np.zeros(len(sets) + WIDTH)
        priors = [] if "mass_balance" in series else self._balance_priors(downscaling)
        uncounted = slice(priors[0].days.start if priors else days)

        def run_batch(first: int) -> dict[str, Floats]:
            batch = dict(zip(self.space.names, sets.take(range(first, first + WIDTH), 0, mode="clip").T, strict=True))
            run = ModelRun(self.runoff, downscaling, batch, days, bool(series))
            if self.spin_up and days >= SPIN_UP_DAYS:
                run.spin_up(_cut(timeline, slice(SPIN_UP_DAYS)))
            if uncounted.stop:
                run.advance(_cut(timeline, uncounted), uncounted)
            for prior in priors:
                before = glacier_store(self.units, run.surface.pack)
                run.advance(_cut(timeline, prior.days), prior.days)
                after = glacier_store(self.units, run.surface.pack)
                log_prior[first : first + WIDTH] += prior.log_density(before, after)
            _add_components(run.flows, discharge[first : first + WIDTH])
            return self._series(run.sums) if series else {}

        batches = _side_by_side(run_batch, range(0, len(sets), WIDTH))
        found = {name: np.hstack([each[name] for each in batches]).T[: len(sets)] for name in series & {*batches[0]}}
        return found | {"discharge": discharge, "surprise": -2 * log_prior[: len(sets)]}

    def branches(self, values: Mapping[str, float], forcing: Forcing, state: State | None, outlook: Outlook) -> Flows:
        count = len(outlook.weather["pet"])
        shares = np.array_split(np.arange(count), min(count, numba.config.NUMBA_NUM_THREADS))
        branch = partial(self._branch, self._columns([values]), forcing, _as_one_member(state), outlook, 1)
        flows = _side_by_side(lambda traces: branch(traces, np.zeros(1, int))[..., 0], shares)
        return Flows(*self._parts(np.concatenate(flows)))

    def branch_members(
        self, sets: Sequence[Mapping[str, float]], forcing: Forcing, state: State | None, outlook: Outlook
    ) -> Flows:
        traces = len(outlook.weather["pet"])
        batches = [each for trace in range(traces) for each in _batches(np.arange(trace, len(sets), traces), WIDTH)]
        branch = partial(self._branch, self._columns(sets), forcing, state, outlook, WIDTH)
        flows = _side_by_side(lambda members: branch(members[:1] % traces, members)[0], batches)
        by_member = np.moveaxis(np.concatenate(flows, axis=-1), -1, 0)
        return Flows(*self._parts(by_member[np.argsort(np.concatenate(batches))].astype(np.float64)))

    def warm_up(self, forcing: Forcing) -> None:
        """Compile or load the batched kernel, so that this does not count towards a calibration's time."""
        self.outputs(np.array([list(self.space.defaults.values())]), forcing.rows(slice(1)), ())

    @cached_property
    def _downscaling(self) -> Any:
        return lru_cache(maxsize=1)(partial(Downscaling, self.units))

    @cached_property
    def _balance_priors(self) -> Any:
        applies = self.units.ice.any() and any(each.prior for each in self.space.free)
        return lru_cache(maxsize=1)(lambda of: balance_priors(self.units.basin, of.forcing.days) if applies else [])

    def _columns(self, sets: Sequence[Mapping[str, float]]) -> dict[str, Floats]:
        """Each parameter's [member] values, once they are found to lie within its limits."""
        defaults = self.space.defaults
        columns = {name: np.array([each.get(name, value) for each in sets]) for name, value in defaults.items()}
        ranges = {name: (float(each.min()), float(each.max())) for name, each in columns.items()}
        self.space.set(dict(sets[0]) if len(sets) == 1 else ranges)
        return columns

    def _start(
        self,
        columns: Mapping[str, Floats],
        downscaling: Downscaling,
        state: State | None,
        lanes: Ints,
        days: int,
        recorded: bool,
    ) -> ModelRun:
        """`lanes` holds the member that each lane runs."""
        given = {name: each[lanes] for name, each in columns.items()}
        run = ModelRun(self.runoff, downscaling, given, days, recorded, recorded and self.runoff.traces_melt)
        if state is not None:
            for name, array in run.state.items():
                if name in state or not name.startswith("traced"):  # states of earlier formats trace nothing
                    array[...] = np.moveaxis(state[name][lanes], 0, -1)
        elif self.spin_up and len(downscaling.forcing.days) >= SPIN_UP_DAYS:
            run.spin_up(downscaling.timeline(slice(SPIN_UP_DAYS), run.flows.dtype.type))
        return run

    def _simulate(self, columns: Mapping[str, Floats], forcing: Forcing, state: State | None, width: int) -> Simulation:
        """The stores' storage and maps are linear, so those of the members' mean state are the members' mean."""
        downscaling, units, days = self._downscaling(forcing), self.units, len(forcing.days)
        count = len(columns["snow_threshold"])
        lanes = [np.resize(members, width) for members in _batches(np.arange(count), width)]
        runs = _side_by_side(partial(self._start, columns, downscaling, state, days=days, recorded=True), lanes)

        def gathered(groups: Iterable[Mapping[str, Floats]]) -> dict[str, Floats]:
            """The runs' named arrays, with a first axis of members."""
            groups = list(groups)
            joined = {name: np.concatenate([group[name] for group in groups], axis=-1) for name in groups[0]}
            return {name: each.transpose(-1, *range(each.ndim - 1))[:count] for name, each in joined.items()}

        first = _means(gathered(run.state for run in runs))
        for block in self._blocks(days):
            timeline = downscaling.timeline(block, runs[0].flows.dtype.type)
            _side_by_side(partial(ModelRun.advance, timeline=timeline, days=block), runs)
        last, sums = gathered(run.state for run in runs), gathered(run.sums._asdict() for run in runs)
        flows = gathered({"flows": run.flows, "traced": run.traced} for run in runs)
        totals, kind = _means(gathered(run.surface.totals._asdict() for run in runs)), type(runs[0].stores)
        runs.clear()
        series, mean = self._series(DailySums(**sums)), _means(flows)
        states, basin_sums = (first, _means(last)), _means(sums)
        del sums
        stores = [kind._make(each[name] for name in kind._fields) for each in states]
        before, after = map(self._storage, states, stores)
        per_gauge = units.basin.nesting.T / units.basin.gauge_area
        return Simulation(
            *self._parts(mean["flows"]),
            sources=self._sources(**mean),
            state=last,
            balance=Balance(
                precipitation=basin_sums["precipitation"] @ per_gauge,
                evaporation=basin_sums["evaporation"] @ per_gauge,
                storage_change={name: after[name] - before[name] for name in after},
            ),
            series=_means(series),
            maps={name: units.to_cells(each / days) for name, each in totals.items()}
            | {**self.runoff.maps(stores[0], stores[1], days)},
            members=Members(*self._parts(flows["flows"]), series, self._sources(**flows)),
        )

    def _branch(
        self,
        columns: Mapping[str, Floats],
        forcing: Forcing,
        state: State | None,
        outlook: Outlook,
        width: int,
        traces: Ints,
        members: Ints,
    ) -> Floats:
        """[trace, issue, lead, gauge, component, member] in m³/s."""
        downscaling, schedule = self._downscaling(forcing), hindcast_schedule(forcing, outlook, traces)
        run = self._start(columns, downscaling, state, np.resize(members, width), len(schedule.day), recorded=False)
        for steps in self._blocks(len(schedule.day)):
            run.advance(downscaling.along(schedule, steps, run.flows.dtype.type), steps)
        return run.flows[schedule.ahead, ..., : len(members)]

    def _blocks(self, days: int) -> Iterator[slice]:
        step = max(UNIT_DAYS_AT_ONCE // len(self.units), 1)
        return (slice(first, min(first + step, days)) for first in range(0, days, step))

    def _parts(self, flows: Floats) -> tuple[Floats, dict[str, Floats]]:
        return flows.sum(axis=-1), {name: flows[..., at] for at, name in enumerate(self.runoff.components)}

    def _sources(self, flows: Floats, traced: Floats) -> dict[str, Floats]:
        """Rain is what is not meltwater. The bounds only keep rounding from making a source negative."""
        if not self.runoff.traces_melt:
            return {}
        discharge = flows.sum(axis=-1)
        snow = np.clip(traced[..., FROM_SNOW], 0, discharge)
        ice = np.clip(traced[..., FROM_ICE], 0, discharge - snow)
        return {"rain": discharge - snow - ice, "snowmelt": snow, "icemelt": ice}

    def _series(self, sums: DailySums) -> dict[str, Floats]:
        area = float(self.units.area.sum())
        series = {"swe": sums.swe / area, "snow_cover": sums.snow_cover / area}
        if self.units.ice.any():
            series["mass_balance"] = sums.mass_balance / np.maximum(sums.glacier_area, 1e-9)
            series["glacier_area"] = sums.glacier_area
            series["glacier_volume"] = sums.glacier_volume / ICE_DENSITY
        return series

    def _storage(self, state: State, stores: Any) -> dict[str, Floats]:
        depths = {
            "snow": state["snow"] + state["meltwater"],
            "ice": state["ice"] - self.units.ice + state["ice_gain"],
            "overnight rain": state["held_rain"],
        }
        return {name: self.units.to_gauges(depth) for name, depth in depths.items()} | {**self.runoff.storage(stores)}


def _batches(members: Ints, width: int) -> list[Ints]:
    return [members[first : first + width] for first in range(0, len(members), width)]


def _means(arrays: Mapping[str, Floats]) -> dict[str, Floats]:
    """Over the first axis, in float64."""
    return {name: np.add.reduce(each, dtype=np.float64) / len(each) for name, each in arrays.items()}


def _as_one_member(state: State | None) -> State | None:
    return None if state is None else {name: np.asarray(each)[None] for name, each in state.items()}


def _cut(arrays: Any, days: slice) -> Any:
    """Some days of a NamedTuple of daily arrays."""
    return arrays._make(each[days] for each in arrays)


def _in_one_array(precision: type, copies: int, *groups: Any) -> tuple[Any, ...]:
    """A [copy, value, lane] array, and then the NamedTuples again, their arrays now being views of its first copy.

    It starts on a cache line, since lanes that straddle two take the kernel a sixth longer.
    """
    arrays = [np.asarray(array) for group in groups for array in group]
    ends = list(accumulate(array.size for array in arrays))
    room: Floats = np.empty(copies * ends[-1] + CACHE_LINE, precision)
    memory = room[-room.ctypes.data % CACHE_LINE // room.itemsize :][: copies * ends[-1]].reshape(copies, -1)
    memory[1:] = np.concatenate(arrays, axis=None, out=memory[0])
    views = (memory[0, end - array.size : end].reshape(array.shape) for array, end in zip(arrays, ends, strict=True))
    return memory.reshape(copies, -1, arrays[0].shape[-1]), *(each._make(islice(views, len(each))) for each in groups)


@kernel
def _add_components(flows: Any, discharge: Any) -> None:
    """From [day, gauge, component, lane] to [parameter set, day, gauge]. NumPy is slow at such strides."""
    for day in range(flows.shape[0]):
        for gauge in range(flows.shape[1]):
            for lane in range(len(discharge)):
                total = flows[day, gauge, 0, lane]
                for component in range(1, flows.shape[2]):
                    total += flows[day, gauge, component, lane]
                discharge[lane, day, gauge] = total


def _side_by_side(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """The results in order. Where each item can have a thread, this one takes the first and spares a hand-over."""
    if (threads := numba.config.NUMBA_NUM_THREADS) == 1:
        return list(map(function, items))
    own = int(len(items) <= threads)
    others = _threads(os.getpid()).map(function, items[own:])
    return [*map(function, items[:own]), *others]


@cache
def _threads(process: int) -> ThreadPoolExecutor:
    """One pool for each process, since a forked child does not inherit threads. NUMBA_NUM_THREADS sets its size."""
    return ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS)
