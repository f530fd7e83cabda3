"""Tables of scores."""

import math

import pandas as pd

from hydrofw.report.criteria import efficiency, percent_bias
from hydrofw.report.layout import Cell, Table, figure, number
from hydrofw.report.series import BASELINES, is_sparse, model_cell, ranking, scores_at
from hydrofw.store.run import Run

INTERVAL_SCORES = ("coverage90", "crps")
RATINGS = ("very good", "good", "satisfactory", "not satisfactory")
SCORES_EXPLAINED = (
    "NSE is 1 for a perfect model. A positive bias means that the model is too high. The daily fit is the lowest "
    "rating that NSE, R² and bias earn by the limits of Moriasi et al. (2015); it says little of low flows or floods. "
    "“Clearly” means that the 95 % block-bootstrap interval of the difference in NSE excludes zero."
)


def rating(nse: float, r2: float, bias: float) -> str:
    """The lowest that any of the three earns by Moriasi et al. (2015), doi:10.13031/trans.58.10715. Bias is in %."""
    missed = max(
        sum(nse <= limit for limit in (0.8, 0.7, 0.5)),
        sum(r2 <= limit for limit in (0.85, 0.75, 0.6)),
        sum(abs(bias) >= limit for limit in (5, 10, 15)),
    )
    return "" if math.isnan(nse) else RATINGS[missed]


def daily_fit(observed: "pd.Series[float]", simulated: "pd.Series[float]") -> str:
    if simulated.isna().any() or observed.nunique() < 2:
        return ""
    r2 = observed.corr(simulated) ** 2 if simulated.nunique() > 1 else 0
    return rating(efficiency(observed, simulated), r2, percent_bias(observed, simulated))


def score_table(run: Run, gauge: str, period: str) -> Table:
    scores = scores_at(run, gauge, period).drop(columns=[*INTERVAL_SCORES], errors="ignore")
    flows = run.discharge(gauge).loc[slice(*run.record["periods"][period])].dropna(subset="observed")
    described = {metric: run.record.get("metrics", {}).get(metric, {}) for metric in scores.columns}
    columns = {metric: (own.get("label", metric), own.get("number_format", "")) for metric, own in described.items()}
    flows = flows[: 0 if is_sparse(run, gauge, period) else None]
    best = scores.drop(index=[*BASELINES], errors="ignore").get("nse", pd.Series()).max()
    rows = [
        [
            model_cell(run, str(name)),
            *(number(row[key], form, strong=key == "nse" and row[key] == best) for key, (_, form) in columns.items()),
            "baseline" if name in BASELINES else daily_fit(flows["observed"], flows[name]),
        ]
        for name, row in scores.iterrows()
    ]
    title = f"Scores in the {period} period, {' to '.join(run.record['periods'][period])}"
    return Table(["Model", *(heading for heading, _ in columns.values()), "Daily fit"], rows, title)


def differences(run: Run, gauge: str, period: str, model: str) -> pd.DataFrame:
    """By other model or baseline: the model's lead in NSE, and its interval."""
    table = run.table("differences.csv")
    rows = table[(table["gauge"] == gauge) & (table["period"] == period) & (table["model"] == model)]
    return rows.set_index("other")


def difference_table(run: Run, gauge: str, period: str) -> list[Table]:
    best = ranking(run, gauge)[0]
    rows = [
        [
            model_cell(run, str(other)),
            number(row["difference"], "+.3f"),
            Cell(f"{figure(row['low'], '+.3f')} to {figure(row['high'], '+.3f')}", numeric=True),
        ]
        for other, row in differences(run, gauge, period, best).iterrows()
    ]
    caption = "The intervals allow for the luck of the weather in this period, not for that of the seed."
    title = f"The lead of {best} in the {period} period"
    return [Table(["Over", "Difference in NSE", "95 % interval"], rows, title, caption)] if rows else []
