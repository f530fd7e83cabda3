"""Agreement along the river: a gauge must carry about as much as the gauges above it send down."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from hydrofw import Basin, Bools, Floats
from hydrofw_postprocessing.intervals import FEWEST_DAYS

LONGEST_TRAVEL_DAYS = 7
TRAVEL_TIMES = np.arange(0, LONGEST_TRAVEL_DAYS, 0.25)


@frozen
class Reach:
    """A gauge and the nearest gauges above it."""

    gauge: int
    above: Sequence[int]
    travel_days: Sequence[float]
    floor: float
    """The least share of the routed flow that the gauge carried in the calibration record, or 1."""

    def required(self, past: Floats, forecast: Floats) -> Floats:
        """[issue, lead]. Both arrays are [issue, day, gauge]: the days up to the issue day, and the leads."""
        return self.floor * routed(np.hstack([past, forecast]), self.above, self.travel_days)[:, past.shape[1] :]


def routed(flows: Floats, gauges: Sequence[int], travel_days: Sequence[float]) -> Floats:
    """The sum of the gauges' flows [..., day, gauge], each delayed. The first day stands in for those before it."""
    total, day = np.zeros(flows.shape[:-1]), np.arange(flows.shape[-2])
    for gauge, travel in zip(gauges, travel_days, strict=True):
        whole, part = divmod(travel, 1)
        for back, share in ((int(whole), 1 - part), (int(whole) + 1, part)):
            total += share * flows[..., np.maximum(day - back, 0), gauge] if share else 0
    return total


def find_reaches(basin: Basin, observed: Floats) -> list[Reach]:
    """Upstream first, among the gauges with a record."""
    observed = np.vstack([observed[:1] * np.nan, observed])  # nothing is known of the days before the first
    gauged = np.isfinite(observed).sum(axis=0) >= FEWEST_DAYS
    upstream = basin.nesting & np.outer(gauged, gauged) & ~np.eye(len(gauged), dtype=bool)
    nearest, reaches = upstream & ~(upstream @ upstream), []
    for gauge in np.argsort(basin.gauge_area).tolist():
        above = np.flatnonzero(nearest[gauge]).tolist()
        travel = [_travel_time(observed, each, gauge) for each in above]
        sent = routed(observed, above, travel)
        if (known := np.isfinite(observed[:, gauge]) & (sent > 0)).sum() >= FEWEST_DAYS:
            reaches.append(Reach(gauge, above, travel, min(float((observed[known, gauge] / sent[known]).min()), 1.0)))
    return reaches


def _travel_time(observed: Floats, above: int, below: int) -> float:
    """The delay at which the two gauges' daily changes agree best."""

    def agreement(travel: float) -> float:
        sent, arrived = np.diff(routed(observed, [above], [travel])), np.diff(observed[:, below])
        sent, arrived = (each[np.isfinite(sent + arrived)] for each in (sent, arrived))
        return float(sent @ arrived / (np.linalg.norm(sent) * np.linalg.norm(arrived) + 1e-300))

    return float(max(TRAVEL_TIMES, key=agreement))


def contradictions(reach: Reach, past: Floats, forecast: Floats) -> Bools:
    return forecast[..., reach.gauge] < reach.required(past, forecast) * (1 - 1e-9)


def reconcile(reaches: Sequence[Reach], past: Floats, forecast: Floats, variance: Floats) -> Floats:
    """Close each shortfall from both ends. The larger a forecast's error variance [lead, gauge], the more it moves."""
    agreed = forecast.copy()
    for reach in reversed(reaches):
        required = reach.required(past, agreed)
        shortfall = np.nan_to_num(np.maximum(1 - agreed[..., reach.gauge] / np.maximum(required, 1e-300), 0))
        upstream = reach.floor**2 * variance[:, reach.above].sum(axis=1)
        cut = shortfall * np.nan_to_num(upstream / np.maximum(upstream + variance[:, reach.gauge], 1e-300))
        for gauge, travel in zip(reach.above, reach.travel_days, strict=True):
            arriving = cut[:, round(travel) :]
            agreed[:, : arriving.shape[1], gauge] *= 1 - arriving
    for reach in reaches:
        required = reach.required(past, agreed)
        agreed[..., reach.gauge] = np.where(agreed[..., reach.gauge] < required, required, agreed[..., reach.gauge])
    return agreed
