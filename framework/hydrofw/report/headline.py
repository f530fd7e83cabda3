"""The recommended flow in a sentence. The terminal shows it too, so it needs no drawing library."""

from hydrofw.report.layout import figure
from hydrofw.store.run import Run


def headline(run: Run, gauge: str) -> str:
    flow = run.discharge(gauge)[str(run.recommended)]
    text = f"The recommended flow at {gauge} averages {figure(flow.mean())} m³/s"
    text += f" from {flow.index[0]:%Y-%m-%d} to {flow.index[-1]:%Y-%m-%d}."
    if run.has(file := f"design/{gauge}/summary.csv"):
        low, high = map(figure, run.table(file).set_index("figure")[["low", "high"]].T["mean"])
        text += f" The river's true mean is likely to lie between {low} and {high} (90\N{NO-BREAK SPACE}% interval)."
    return text
