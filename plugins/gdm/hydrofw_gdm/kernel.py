"""GDM's loops. Shapes leave out the last axis, of parameter sets, which `lanes` folds away."""

from typing import Any, NamedTuple

from hydrofw.physics import (
    FROM_ICE,
    FROM_SNOW,
    MELTS,
    SPIN_UP_DAYS,
    Ground,
    Surface,
    Timeline,
    anywhere,
    close_day,
    drain,
    equation,
    hold_overnight,
    kernel,
    lanes,
    mixed_share,
    open_day,
    recording,
    tracing,
)
from hydrofw_gdm.processes import evaporate, percolation, run_on, soil_evaporation, storm_coefficient, surface_retention

RAIN, SNOWMELT, ICEMELT, BASEFLOW = range(4)
SHALLOW_DELAY, SHALLOW, DEEP_DELAY, DEEP = range(4)


class Catchments(NamedTuple):
    confluences: Any  # [pair, 2] a gauge and the next one below it, upstream first
    per_area: Any  # [gauge] 1/m²
    discharge: Any  # [gauge] m³/s for each mm/d
    outlet_discharge: float  # the largest of those
    has_soil: bool


class GdmParameters(NamedTuple):
    on_land: Any  # [unit, RAIN or SNOWMELT] runoff coefficients
    on_glacier: Any  # [unit, RAIN, SNOWMELT or ICEMELT] runoff coefficients
    retention: Any  # [groundwater store] the share kept each day
    deep_share: Any
    recession: Any
    recession_exponent: Any
    day_offset: Any
    soil_capacity: Any
    soil_shape: Any
    percolation: Any
    storm_runoff: Any


class GdmStores(NamedTuple):
    """In mm. Each gauge routes its whole catchment by itself."""

    soil: Any  # [unit]
    overnight: Any  # [gauge, component] what `day_offset` moves to the next day
    channel: Any  # [gauge, RAIN, SNOWMELT or ICEMELT]
    groundwater: Any  # [gauge, groundwater store]
    surface_flow: Any  # [gauge] yesterday's, mm/d
    seepage: Any  # [gauge] the sum so far, from which the groundwater's equilibrium is found
    collected: Any  # [sub-basin, component] work space for today's runoff, mm·m²
    # The meltwater within those. The surface components are of one source each, and no ice melt enters the soil.
    traced_soil: Any  # [unit]
    traced_overnight: Any  # [gauge, melt] of the baseflow
    traced_groundwater: Any  # [gauge, melt, groundwater store]
    traced_seepage: Any  # [gauge, melt]
    traced_collected: Any  # [sub-basin, melt] of the baseflow


@kernel
def advance(timeline: Timeline, ground: Ground, catchments: Catchments, arrays: Any) -> None:
    surface, parameters, stores, flows = lanes(arrays)
    for day in range(len(flows)):
        open_day(day, timeline, ground, surface)
        _collect(ground, catchments, surface, parameters, stores)
        _accumulate(catchments, stores.collected)
        if tracing(surface):
            _accumulate(catchments, stores.traced_collected)
        for gauge in range(len(catchments.discharge)):
            _route(day, gauge, catchments, parameters, stores, flows)
            if tracing(surface):
                _trace_baseflow(day, gauge, catchments, (surface, parameters, stores, flows))
        close_day(day, timeline, ground, surface)


@kernel
def recede(arrays: Any) -> None:
    """Drains a [groundwater store] array for the year of a spin-up, without seepage."""
    parameters, groundwater = lanes(arrays)
    for _ in range(SPIN_UP_DAYS):
        _pass_aquifers((), 0.0, parameters, groundwater)


@equation
def _collect(ground: Ground, catchments: Catchments, surface: Surface, c: GdmParameters, stores: GdmStores) -> None:
    """Part each unit's water into evaporation, surface runoff and seepage, and sum them by sub-basin."""
    water, collected = surface.water, stores.collected
    for subbasin in range(len(collected)):
        for part in range(4):
            collected[subbasin, part] = 0.0
        for melt in MELTS:
            stores.traced_collected[subbasin, melt] = 0.0
    for unit in range(len(ground.area)):
        rain, snowmelt, pet, glacier = water.rain[unit], water.snowmelt[unit], water.pet[unit], water.glacier[unit]
        land, liquid, soil = max(1 - glacier, 0.0), rain + snowmelt, stores.soil[unit]
        area, subbasin = ground.area[unit], ground.subbasin[unit]
        runoff = evaporation = 0.0
        if anywhere(liquid + water.icemelt[unit] > 0):
            if catchments.has_soil:
                runoff = run_on(soil, land * liquid, land * c.soil_capacity, c.soil_shape)
                soil += land * liquid - runoff
            else:
                runoff = land * evaporate(liquid, pet)
                evaporation = land * liquid - runoff
            passed = through_land = runoff / max(liquid, 1e-9)
            of_rain, of_ice = passed * storm_coefficient(c.on_land[unit, RAIN], rain, c.storm_runoff), 0.0
            of_snow = passed * storm_coefficient(c.on_land[unit, SNOWMELT], rain, c.storm_runoff)
            if ground.first_ice[unit] > 0:
                wet = glacier * liquid + water.icemelt[unit]
                left = evaporate(wet, glacier * pet)
                runoff, evaporation, passed = runoff + left, evaporation + wet - left, left / max(wet, 1e-9)
                of_rain += passed * glacier * c.on_glacier[unit, RAIN]
                of_snow += passed * glacier * c.on_glacier[unit, SNOWMELT]
                of_ice = passed * c.on_glacier[unit, ICEMELT]
            rain, snowmelt, icemelt = rain * of_rain, snowmelt * of_snow, water.icemelt[unit] * of_ice
            collected[subbasin, RAIN] += area * rain
            collected[subbasin, SNOWMELT] += area * snowmelt
            collected[subbasin, ICEMELT] += area * icemelt
            collected[subbasin, BASEFLOW] += area * max(runoff - rain - snowmelt - icemelt, 0.0)
            if tracing(surface):  # meltwater that neither evaporates nor flows over land wets the soil or seeps
                through = through_land + glacier * passed
                stores.traced_collected[subbasin, FROM_SNOW] += area * (through * water.snowmelt[unit] - snowmelt)
                stores.traced_collected[subbasin, FROM_ICE] += area * (passed * water.icemelt[unit] - icemelt)
                stores.traced_soil[unit] += (soil - stores.soil[unit]) * mixed_share(water.snowmelt[unit], liquid)
        if catchments.has_soil:
            transpired = soil_evaporation(soil, pet, c.soil_capacity, land)
            seepage = percolation(soil - transpired, c.soil_capacity, c.percolation)
            stores.soil[unit] = soil - transpired - seepage
            collected[subbasin, BASEFLOW] += area * seepage
            if tracing(surface):
                share = mixed_share(stores.traced_soil[unit], soil)
                stores.traced_soil[unit] = share * stores.soil[unit]
                stores.traced_collected[subbasin, FROM_SNOW] += area * share * seepage
            runoff, evaporation = runoff + seepage, evaporation + transpired
        if recording(surface):
            water.runoff[unit] = runoff
            water.evaporation[unit] += evaporation


@equation
def _route(day: int, gauge: int, catchments: Catchments, c: GdmParameters, stores: GdmStores, flows: Any) -> None:
    """The recession, and the two aquifers, which are linear and so run once for the whole catchment."""
    scale = catchments.discharge[gauge]
    retention = surface_retention(
        stores.surface_flow[gauge] * catchments.outlet_discharge, c.recession, c.recession_exponent
    )
    stores.surface_flow[gauge] = 0.0
    for part in range(4):
        inflow = stores.collected[gauge, part] * catchments.per_area[gauge]
        stores.overnight[gauge, part], inflow = hold_overnight(stores.overnight[gauge, part], inflow, c.day_offset)
        if part == BASEFLOW:
            stores.seepage[gauge] += inflow
            outflow = _pass_aquifers((gauge,), inflow, c, stores.groundwater)
        else:
            stores.channel[gauge, part], outflow = drain(stores.channel[gauge, part], inflow, retention)
            stores.surface_flow[gauge] += outflow
        flows[day, gauge, part] = scale * outflow


@equation
def _trace_baseflow(day: int, gauge: int, catchments: Catchments, arrays: Any) -> None:
    """The aquifers are linear, so meltwater passes them as all water does."""
    surface, c, stores, flows = arrays
    for melt in MELTS:
        at, inflow = (gauge, melt), stores.traced_collected[gauge, melt] * catchments.per_area[gauge]
        stores.traced_overnight[at], inflow = hold_overnight(stores.traced_overnight[at], inflow, c.day_offset)
        stores.traced_seepage[at] += inflow
        baseflow = catchments.discharge[gauge] * _pass_aquifers(at, inflow, c, stores.traced_groundwater)
        surface.traced[day, gauge, melt] = flows[day, gauge, SNOWMELT if melt == FROM_SNOW else ICEMELT] + baseflow


@equation
def _accumulate(catchments: Catchments, collected: Any) -> None:
    """From each sub-basin's own runoff to that of all the area above its gauge."""
    for pair in range(len(catchments.confluences)):
        for part in range(collected.shape[1]):
            collected[catchments.confluences[pair, 1], part] += collected[catchments.confluences[pair, 0], part]


@equation
def _pass_aquifers(at: Any, seepage: float, c: GdmParameters, groundwater: Any) -> float:
    """The baseflow from the four stores at this index."""
    recharge = _filter(at, SHALLOW_DELAY, seepage, c, groundwater)
    deep = _filter(at, DEEP, _filter(at, DEEP_DELAY, c.deep_share * recharge, c, groundwater), c, groundwater)
    return deep + _filter(at, SHALLOW, (1 - c.deep_share) * recharge, c, groundwater)


@equation
def _filter(at: Any, store: int, inflow: float, c: GdmParameters, groundwater: Any) -> float:
    groundwater[(*at, store)], outflow = drain(groundwater[(*at, store)], inflow, c.retention[store])
    return outflow
