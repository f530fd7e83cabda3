"""The recommended flow in a sentence. The terminal shows it too, so it needs no drawing library."""

import pandas as pd

from hydrofw.report.layout import figure
from hydrofw.store.run import Run


def recommended_flows(run: Run, gauge: str) -> pd.DataFrame:
    """By date: `observed`, `flow` and, if the post-processor gave an interval, `q05` and `q95`."""
    flows = run.discharge(gauge)[["observed", str(run.recommended)]].set_axis(["observed", "flow"], axis="columns")
    return flows.join(run.table(bands)) if run.has(bands := f"models/{run.recommended}/bands/{gauge}.csv") else flows


def headline(run: Run, gauge: str) -> str:
    flows = recommended_flows(run, gauge)
    text = f"The recommended flow at {gauge} averages {figure(flows['flow'].mean())} m³/s"
    text += f" from {flows.index[0]:%Y-%m-%d} to {flows.index[-1]:%Y-%m-%d}."
    if len(seen := flows.dropna(subset="observed")):
        flow, observed = (figure(seen[name].mean()) for name in ("flow", "observed"))
        text += (
            f" On the {len(seen):,} observed day{'s' * (len(seen) > 1)} it averages {flow}, and the gauge {observed}."
        )
    if "q05" in flows:
        text += f" The 90 % interval averages {figure(flows['q05'].mean())} to {figure(flows['q95'].mean())} m³/s."
    return text
