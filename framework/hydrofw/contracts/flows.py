"""What models give back."""

from collections.abc import Mapping

from attrs import field, frozen

from hydrofw.contracts.arrays import Floats, readonly, readonly_each

State = Mapping[str, Floats]
"""All that changes in a run, as named arrays. A run restarted from it equals an unbroken one."""


@frozen(eq=False)
class Flows:
    """Discharge in m³/s and named parts that sum to it: [day, gauge], or [trace, issue, lead, gauge] ahead."""

    discharge: Floats = field(converter=readonly)
    components: Mapping[str, Floats] = field(factory=dict, converter=readonly_each)
    doubt: Floats | float = field(default=0.0, kw_only=True)
    """From 0 to 1 where the model only guesses, as a network does in a season that it never saw.

    It broadcasts to the discharge. Combiners weigh the flows less by it, and bands widen.
    """


@frozen(eq=False, kw_only=True)
class Balance:
    """The water above each gauge, in mm over its area. With the discharge, the terms close."""

    precipitation: Floats = field(converter=readonly)
    """[day, gauge]"""
    evaporation: Floats = field(converter=readonly)
    """[day, gauge]"""
    storage_change: Mapping[str, Floats] = field(converter=readonly_each)
    """Per store, [gauge] over the whole run."""


@frozen(eq=False)
class Simulation(Flows):
    """A process model's run over all the days of its forcing."""

    state: State = field(factory=dict, converter=readonly_each, kw_only=True)
    """At the end of the last day."""
    balance: Balance | None = field(default=None, kw_only=True)
    series: Mapping[str, Floats] = field(factory=dict, converter=readonly_each, kw_only=True)
    """[day] values for the whole basin, which observations other than discharge are compared with.

    `mass_balance` is the day's gain of snow and ice, in mm over the glaciers; `swe` the mean snow water, mm;
    `snow_cover` the covered fraction; `glacier_area` is in m² and `glacier_volume` in m³ of ice.
    """
    maps: Mapping[str, Floats] = field(factory=dict, converter=readonly_each, kw_only=True)
    """[cell] means over the run: `runoff` and `evaporation` in mm/d, `snow` in mm, `saturation` from 0 to 1."""
