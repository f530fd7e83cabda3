"""Each model's own ensemble forecasts, before post-processing."""

from collections.abc import Mapping

import numpy as np
from attrs import frozen

from hydrofw.contracts.arrays import Floats, Ints
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.flows import Flows, Simulation
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.learning import Inputs, Outlook, Progress
from hydrofw.fitting.fitted import Calibrated, FittedModels, map_flows
from hydrofw.fitting.regulated import follows_records
from hydrofw.forecasting.weather import WeatherAhead
from hydrofw.manifest.forecast import Forecast
from hydrofw.quality.findings import Finding

VALUES_AT_ONCE = 10_000_000
"""Of weather and flow ahead, which bounds the memory."""


@frozen(eq=False)
class History:
    """The days so far. Each forecast uses them up to its own issue day."""

    basin: Basin
    forcing: Forcing
    observed: Floats
    """[day, gauge] m³/s."""
    flows: Mapping[str, Flows]
    """Each model's simulation."""
    held_back: tuple[Finding, ...] = ()
    """The readings that the background check has taken out of `observed`."""


def raw_forecasts(
    models: FittedModels,
    history: History,
    issues: Ints,
    ahead: WeatherAhead,
    settings: Forecast,
    mode: str,
    progress: Progress,
) -> dict[str, Floats]:
    """By model, [member, issue, lead, gauge] in m³/s. Members take the weather traces and parameter sets in turn."""
    days, process = history.forcing.days, [each.model for each in models.values() if isinstance(each.model, Calibrated)]
    first = ahead(days[issues[:1]])
    traces = len(first["pet"])
    members = max((len(model.forecast_members(traces)) for model in process), default=traces)
    per_issue = sum(values.size for values in first.values()) + members * settings.horizon * len(history.basin.gauges)
    blocks = np.array_split(issues, min(len(issues), 1 + len(issues) * per_issue // VALUES_AT_ONCE))
    found: dict[str, list[Floats]] = {name: [] for name in models}
    for done, block in enumerate(blocks):
        weather, forecasts = ahead(days[block]), dict[str, Flows]()
        for name, fitted in models.items():
            progress(done * len(models) + len(forecasts), len(blocks) * len(models), name)
            past, future = ({member: each[member] for member in fitted.members} for each in (history.flows, forecasts))
            blind, inputs = settings.mode == "none", Inputs(history.basin, history.forcing, past)
            outlook = Outlook(issues=block, weather=weather, blind=blind, observed=history.observed, members=future)
            if mode == "observed" and isinstance(fitted.model, Calibrated) and not follows_records(fitted.model):
                forecasts[name], own = _as_simulated(history.flows[name], outlook)
            else:
                forecasts[name] = flows = fitted.model.forecast(inputs, outlook)
                own = flows.discharge
                if isinstance(fitted.model, Calibrated):  # combiners learned from the mean of its parameter sets
                    forecasts[name] = map_flows(lambda each: each.reshape(-1, traces, *each.shape[1:]).mean(0), flows)
            found[name].append(own)
    return {name: np.concatenate(parts, axis=1) for name, parts in found.items()}


def _as_simulated(flows: Flows, outlook: Outlook) -> tuple[Flows, Floats]:
    """Under the weather that came, a process model's forecast is its simulation: the mean, and each member's."""
    rows = outlook.issues[:, None] + np.arange(1, outlook.horizon + 1)
    members = flows.members.discharge if isinstance(flows, Simulation) and flows.members else flows.discharge[None]
    mean = map_flows(lambda values: values.take(rows[None], axis=0, mode="clip"), flows)
    return mean, members.take(rows, axis=1, mode="clip").astype(np.float64)
