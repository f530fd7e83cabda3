"""The simulator that the physical models share. A model brings only what happens below the surface."""

import os
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, lru_cache, reduce
from itertools import accumulate, islice
from typing import Any, NamedTuple, Protocol

import numba
import numpy as np
from attrs import frozen

from hydrofw.contracts.arrays import Floats, Ints
from hydrofw.contracts.flows import Balance, Flows, Simulation, State
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.learning import Outlook
from hydrofw.contracts.parameters import Space
from hydrofw.physics.balance_prior import balance_surprise, glacier_store, whole_years
from hydrofw.physics.downscaling import Downscaling, cut
from hydrofw.physics.parameters import NEUTRAL
from hydrofw.physics.simd import WIDTH
from hydrofw.physics.surface import Ground, Pack, Record, Surface, Timeline, Totals, Water
from hydrofw.physics.touring import tour_of
from hydrofw.physics.units import ICE_DENSITY, Units

SPIN_UP_DAYS = 365
UNIT_DAYS_AT_ONCE = 1_000_000


class Runoff(Protocol):
    """A model's own stores and routing.

    Its constants and stores are NamedTuples of arrays that end in a member axis. The engine casts them to float64 for
    one member or to float32 for WIDTH members.
    """

    @property
    def components(self) -> tuple[str, ...]: ...

    def constants(self, values: Mapping[str, Floats]) -> Any:
        """From each parameter's [member] values."""

    def empty(self, values: Mapping[str, Floats]) -> Any:
        """The stores before any rain."""

    def settle(self, constants: Any, stores: Any) -> None:
        """After a year of spin-up, move the slow stores near equilibrium."""

    def advance(
        self, timeline: Timeline, ground: Ground, surface: Surface, constants: Any, stores: Any, flows: Floats
    ) -> None:
        """Run the kernel, which changes the stores and sets flows[day, gauge, component, member] in m³/s."""

    def storage(self, stores: Any) -> Mapping[str, Floats]:
        """Per store, [gauge] mm over the area above it. These stores have no member axis."""

    def maps(self, first: Any, last: Any, days: int) -> Mapping[str, Floats]:
        """[cell] maps of its own, from the stores before and after a run."""


class Members(NamedTuple):
    """A group of parameter sets in mid-run."""

    ground: Ground
    surface: Surface
    constants: Any
    stores: Any

    @property
    def arrays(self) -> dict[str, Floats]:
        return {**self.surface.pack._asdict(), **self.stores._asdict()}


@frozen(eq=False)
class Engine:
    """A `Simulator` with both fast paths. Without a state it spins up on the first year, if there is one."""

    space: Space
    units: Units
    runoff: Runoff
    spin_up: bool = True

    def simulate(self, values: Mapping[str, float], forcing: Forcing, state: State | None = None) -> Simulation:
        downscaling, basin, days = self._downscaling(forcing), self.units.basin, len(forcing.days)
        members = self._start_one(values, downscaling, state)
        first = {name: array[..., 0].copy() for name, array in members.arrays.items()}
        flows, record = self._flows(members, days), self._record(members, days)
        for rows in self._blocks(days):
            self._advance(members, downscaling.timeline(rows), flows[rows], cut(record, rows))
        last = {name: array[..., 0] for name, array in members.arrays.items()}
        before, after = self._storage(members, first), self._storage(members, last)
        per_gauge = basin.nesting.T / basin.gauge_area
        means = {
            name: self.units.to_cells(each[:, 0] / days) for name, each in members.surface.totals._asdict().items()
        }
        return Simulation(
            *self._parts(flows[..., 0]),
            state=last,
            balance=Balance(
                precipitation=record.precipitation[..., 0] @ per_gauge,
                evaporation=record.evaporation[..., 0] @ per_gauge,
                storage_change={name: after[name] - before[name] for name in after},
            ),
            series={name: each[:, 0] for name, each in self._series(record).items()},
            maps={**means, **self.runoff.maps(self._stores(members, first), self._stores(members, last), days)},
        )

    def outputs(self, members: Floats, forcing: Forcing, wanted: Collection[str]) -> Mapping[str, Floats]:
        downscaling, series = self._downscaling(forcing), set(wanted) - {"discharge"}
        timeline, days = downscaling.whole, len(forcing.days)
        discharge = np.empty((len(members), days, len(self.units.basin.gauges)), np.float32)
        unusual = np.zeros(len(members) + WIDTH)
        restrained = "mass_balance" not in series and self.units.ice.any() and any(p.prior for p in self.space.free)

        def run(first: int) -> dict[str, Floats]:
            group = members.take(np.arange(first, first + WIDTH), axis=0, mode="clip")
            running = self._start(dict(zip(self.space.names, group.T, strict=True)), downscaling, None, np.float32)
            flows, record = self._flows(running, days), self._record(running, days if series else 0)
            if restrained and whole_years(days):
                unusual[first : first + WIDTH] = self._advance_weighing_ice(running, timeline, flows, record)
            else:
                self._advance(running, timeline, flows, record)
            own = discharge[first : first + WIDTH]
            own[:] = reduce(np.add, flows.transpose(2, 0, 1, 3)).transpose(2, 0, 1)[: len(own)]
            return self._series(record) if series else {}

        groups = list(_threads(os.getpid()).map(run, range(0, len(members), WIDTH)))
        found = {name: np.hstack([each[name] for each in groups]).T[: len(members)] for name in series & {*groups[0]}}
        return found | {"discharge": discharge, "surprise": unusual[: len(members)]}

    def branches(self, values: Mapping[str, float], forcing: Forcing, state: State | None, outlook: Outlook) -> Flows:
        downscaling, count = self._downscaling(forcing), len(outlook.weather["pet"])

        def run(traces: Ints) -> Floats:
            members, tour = self._start_one(values, downscaling, state), tour_of(forcing, outlook, traces)
            flows = self._flows(members, len(tour.day))
            for steps in self._blocks(len(tour.day)):
                self._advance(members, downscaling.along(tour, steps), flows[steps])
            return flows[tour.ahead, ..., 0]

        shares = np.array_split(np.arange(count), min(count, numba.config.NUMBA_NUM_THREADS))
        return Flows(*self._parts(np.concatenate(list(_threads(os.getpid()).map(run, shares)))))

    def warm_up(self, forcing: Forcing) -> None:
        """Compile or load the batched kernel, so that a calibration's time and its estimate are its own."""
        self.outputs(np.array([list(self.space.defaults.values())]), forcing.rows(slice(1)), ())

    @cached_property
    def _downscaling(self) -> Any:
        return lru_cache(maxsize=1)(lambda forcing: Downscaling(self.units, forcing))

    def _start_one(self, values: Mapping[str, float], downscaling: Downscaling, state: State | None) -> Members:
        given = self.space.set(dict(values)).defaults
        return self._start({name: np.array([value]) for name, value in given.items()}, downscaling, state, np.float64)

    def _start(
        self, given: Mapping[str, Floats], downscaling: Downscaling, state: State | None, precision: type
    ) -> Members:
        width = WIDTH if precision is np.float32 else 1
        values = {name: np.full(width, value) for name, value in NEUTRAL.items() if name not in given} | dict(given)

        def zeros(kind: Any) -> Any:
            return kind(*np.zeros((len(kind._fields), len(self.units), width), dtype=precision))

        def cast(arrays: Any) -> Any:
            return type(arrays)(*(np.array(each, dtype=precision, order="C") for each in arrays))

        memory, pack, stores = _in_one_array(precision, zeros(Pack), self.runoff.empty(values))
        pack.ice[:], pack.extent[:], gauges = self.units.ice[:, None], 1, len(self.units.basin.gauges)
        surface = Surface(
            cast(downscaling.constants(values)),
            pack,
            zeros(Water),
            zeros(Totals),
            _blank_record(0, gauges, width, precision),
            np.zeros((gauges, 2, width), dtype=precision),
            memory,
        )
        members = Members(downscaling.ground(precision), surface, cast(self.runoff.constants(values)), stores)
        if state is not None:
            for name, array in members.arrays.items():
                array[..., 0] = state[name]
        elif self.spin_up and len(downscaling.forcing.days) >= SPIN_UP_DAYS:
            rows = slice(SPIN_UP_DAYS)
            year = cut(downscaling.whole, rows) if width > 1 else downscaling.timeline(rows)
            self._advance(
                members, year._replace(evolving=np.zeros(SPIN_UP_DAYS, bool)), self._flows(members, rows.stop)
            )
            self.runoff.settle(members.constants, members.stores)
            pack.ice_gain[:] = 0
        return members

    def _advance(self, members: Members, timeline: Timeline, flows: Floats, record: Record | None = None) -> None:
        surface = members.surface if record is None else members.surface._replace(record=record)
        self.runoff.advance(timeline, members.ground, surface, members.constants, members.stores, flows)

    def _advance_weighing_ice(self, members: Members, timeline: Timeline, flows: Floats, record: Record) -> Floats:
        """[member] the surprise of the glaciers' balance."""
        counted, stored = whole_years(len(flows)), []
        for rows in (slice(-counted), slice(-counted, None)):
            self._advance(members, cut(timeline, rows), flows[rows], cut(record, rows))
            stored.append(glacier_store(self.units, members.surface.pack))
        return balance_surprise(self.units, (stored[1] - stored[0]) / counted)

    def _blocks(self, days: int) -> Iterator[slice]:
        step = max(UNIT_DAYS_AT_ONCE // len(self.units), 1)
        return (slice(first, min(first + step, days)) for first in range(0, days, step))

    def _flows(self, members: Members, days: int) -> Floats:
        like = members.surface.pack.snow
        return np.zeros((days, len(self.units.basin.gauges), len(self.runoff.components), like.shape[-1]), like.dtype)

    def _record(self, members: Members, days: int) -> Record:
        like = members.surface.pack.snow
        return _blank_record(days, len(self.units.basin.gauges), like.shape[-1], like.dtype)

    def _parts(self, flows: Floats) -> tuple[Floats, dict[str, Floats]]:
        return flows.sum(axis=-1), {name: flows[..., at] for at, name in enumerate(self.runoff.components)}

    def _series(self, record: Record) -> dict[str, Floats]:
        area = float(self.units.area.sum())
        series = {"swe": record.swe / area, "snow_cover": record.snow_cover / area}
        if self.units.ice.any():
            series["mass_balance"] = record.mass_balance / np.maximum(record.glacier_area, 1e-9)
            series["glacier_area"] = record.glacier_area
            series["glacier_volume"] = record.glacier_volume / ICE_DENSITY
        return series

    def _stores(self, members: Members, state: State) -> Any:
        return type(members.stores)(*(state[name] for name in members.stores._fields))

    def _storage(self, members: Members, state: State) -> dict[str, Floats]:
        depths = {
            "snow": state["snow"] + state["meltwater"],
            "ice": state["ice"] - self.units.ice + state["ice_gain"],
            "overnight rain": state["held_rain"],
        }
        above = {name: self.units.to_gauges(depth) for name, depth in depths.items()}
        return {**above, **self.runoff.storage(self._stores(members, state))}


def _in_one_array(precision: type, *groups: Any) -> tuple[Any, ...]:
    """A `Surface.state`, and then the NamedTuples again, their arrays now being views of its first half."""
    arrays = [array for group in groups for array in group]
    memory: Floats = np.array([np.concatenate(arrays, axis=None)] * 2, dtype=precision)
    ends = accumulate(array.size for array in arrays)
    views = (memory[0, end - array.size : end].reshape(array.shape) for array, end in zip(arrays, ends, strict=True))
    return memory.reshape(2, -1, arrays[0].shape[-1]), *(type(each)(*islice(views, len(each))) for each in groups)


def _blank_record(days: int, gauges: int, width: int, precision: Any) -> Record:
    return Record(*np.zeros((2, days, gauges, width), precision), *np.zeros((5, days, width), precision))


@cache
def _threads(process: int) -> ThreadPoolExecutor:
    """One pool for each process, since a forked child does not inherit threads. NUMBA_NUM_THREADS sets its size."""
    return ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS)
