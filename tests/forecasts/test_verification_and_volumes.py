"""Scores of hindcasts, and forecasts of a week and a season as a whole."""

from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import hydrofw
from hydrofw import LEVELS, InputError, Period
from hydrofw.forecasting.members import ERROR_MEMORY, with_errors
from hydrofw.forecasting.seasonal import coming_season
from hydrofw.forecasting.verification import Case, reliability
from hydrofw.report.page import write_report
from project import score

NORMAL = stats.norm.ppf(LEVELS)


def shares_below(observed, quantiles):
    case = Case("m", "g", 1, None, observed, observed, np.tile(quantiles, (len(observed), 1)))
    return [row["below"] for row in reliability(case)]


def test_reliability_shows_a_bias_and_is_fair_to_a_dry_river():
    flows = stats.norm.ppf((np.arange(2000) + 0.5) / 2000)
    assert shares_below(flows + 1, NORMAL) == pytest.approx(stats.norm.cdf(NORMAL - 1), abs=0.001)
    assert shares_below(np.maximum(flows, 0), np.maximum(NORMAL, 0)) == pytest.approx(LEVELS, abs=0.05)


def test_skill_and_warnings_agree_with_the_hindcast_table(project):
    run = project.run({"forecast": {"leads": [2], "traces": 3}})
    table, record = run.forecasts("outlet").set_index("model"), project.table.loc["2002":"2004", "flow"]
    own, last = table.loc["gdm"], table.loc["persistence"]
    apart = np.subtract.outer(own["valid_date"].dt.day_of_year.to_numpy(), record.index.day_of_year.to_numpy())
    weights = stats.norm.pdf((apart + 183) % 366 - 183, scale=10)
    weights, flows = weights / weights.sum(axis=1, keepdims=True), record.to_numpy()
    miss, spread = abs(own["observed"].to_numpy()[:, None] - flows), weights @ abs(flows[:, None] - flows)
    baselines = {
        "climatology": (weights * (miss - spread / 2)).sum(axis=1).mean(),
        "persistence": (last["discharge"] - last["observed"]).abs().mean(),
    }
    for name, crps in baselines.items():
        assert score(run, name, metric="crps", lead=2) == pytest.approx(crps, rel=0.02)
        expected = 1 - score(run, metric="crps", lead=2) / crps
        assert score(run, metric=f"crpss_{name}", lead=2) == pytest.approx(expected, abs=0.02)

    row = run.table("warnings.csv").set_index("model").loc["persistence"]
    assert row["threshold"] == pytest.approx(record.quantile(0.95), rel=0.005)
    warned, crossed = (last[column] > row["threshold"] for column in ("discharge", "observed"))
    assert [row["hit_rate"], row["false_alarm_ratio"]] == pytest.approx(
        [warned[crossed].mean(), 1 - crossed[warned].mean()]
    )
    below = run.table("reliability.csv").set_index("level")["below"]
    assert below[0.95] == pytest.approx((own["observed"] < own["q95"]).mean())


def test_members_have_each_days_quantiles_and_the_errors_memory():
    series = with_errors(np.full((1, 7), 50.0), np.tile(50 + 4 * NORMAL, (7, 1)))
    assert (
        pytest.approx(np.tile([43.42, 50, 56.58], (7, 1)), abs=0.2) == np.quantile(series, [0.05, 0.5, 0.95], axis=0).T
    )
    correlation = ERROR_MEMORY ** abs(np.subtract.outer(range(7), range(7)))
    assert series.sum(axis=1).std() == pytest.approx(4 * np.sqrt(correlation.sum()), rel=0.1)


def test_members_that_hold_all_the_spread_keep_their_order():
    early_or_late = np.outer(np.tile([-1, 1], 5), [10, -10]) + 50.0
    series = with_errors(early_or_late, np.tile(50 + 4 * NORMAL, (2, 1)))
    assert (series[::2, 0] < 50).all() and (series[::2, 1] > 50).all()


def test_the_bulletin_gives_the_weeks_volume_and_the_odds_of_any_day(project):
    project.run({"forecast": {"traces": 3, "thresholds": {"outlet": [6]}}})
    bulletin = hydrofw.forecast(project.out, date(2005, 7, 14))
    week, daily = bulletin.week.iloc[0], bulletin.table["odds_over_6"]
    series = bulletin.members.pivot(index="member", columns="lead", values="discharge")
    assert week["volume_hm3"] == pytest.approx(bulletin.table["discharge"].sum() * 0.0864)
    assert week[["q05", "q95"]].tolist() == pytest.approx((series.sum(axis=1) * 0.0864).quantile([0.05, 0.95]).tolist())
    assert (series > 6).mean().to_numpy() == pytest.approx(daily.to_numpy(), abs=0.011)
    assert daily.max() < week["odds_over_6"] < 1 - (1 - daily).prod()
    assert "Odds over 6 on any day" in bulletin.page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("months", "issue", "expected"),
    [
        ((4, 9), "2020-09-29", ("2020-09-30", "2020-09-30")),
        ((4, 9), "2020-09-30", ("2021-04-01", "2021-09-30")),
        ((11, 2), "2019-12-10", ("2019-12-11", "2020-02-29")),
        ((6, 7), "2020-11-29", None),
    ],
)
def test_the_coming_season(months, issue, expected):
    found = coming_season(months, date.fromisoformat(issue))
    assert found == (expected and Period(*map(date.fromisoformat, expected)))


@given(st.integers(1, 12), st.integers(1, 12), st.dates(date(1990, 1, 1), date(2040, 1, 1)))
def test_a_season_lies_within_the_year_after_its_issue_day(first, last, issue):
    if season := coming_season((first, last), issue):
        assert issue < season.start and (season.end - issue).days <= 366 and season.end.month == last


def test_the_seasonal_outlook_knows_the_snow_and_equals_its_hindcast(project):
    settings = {"forecast": {"leads": [1], "traces": 2, "season": [4, 7]}}
    assert "no seasonal outlook" in " ".join(project.run(settings).record["notes"])
    run = project.run(
        settings | {"periods": {"calibration": ["2002-01-01", "2005-12-31"], "test": ["2006-01-01", "2006-12-31"]}}
    )
    table, flow = run.table("seasons.csv").set_index(["model", "months_ahead"]), project.table["flow"]
    volumes = flow[flow.index.month.isin([4, 5, 6, 7])].resample("YE").sum() * 0.0864
    assert table.loc["gdm"].index.tolist() == [6, 5, 4, 3, 2, 1, 0]
    assert table["observed"].to_numpy() == pytest.approx(volumes["2006"].item())
    assert table.loc["climatology", "volume_hm3"].to_numpy() == pytest.approx(volumes["2002":"2005"].mean())
    hindcast = table.loc["gdm", 0]
    assert hindcast["q05"] < hindcast["observed"] < hindcast["q95"]
    write_report(run)
    assert "Issued as the season starts" in run.report.read_text(encoding="utf-8")

    project.save(slice(None, "2006-03-31"))
    columns = ["volume_hm3", "q05", "q95"]
    assert hydrofw.forecast(project.out).season.loc[0, columns].tolist() == pytest.approx(
        hindcast[columns].tolist(), rel=1e-5
    )
    project.table.loc["2006-01":"2006-03", "p"] *= 2
    project.save(slice(None, "2006-03-31"))
    assert hydrofw.forecast(project.out).season.loc[0, "volume_hm3"] > 1.05 * hindcast["volume_hm3"]


def test_the_seasonal_outlook_follows_the_last_seasons_bias_and_sees_no_later_reading(project):
    periods = {"calibration": ["2002-01-01", "2005-12-31"], "test": ["2006-01-01", "2006-12-31"]}
    project.run({"forecast": {"leads": [1], "traces": 2, "season": [4, 7]}, "periods": periods})
    issues = date(2006, 3, 31), date(2007, 3, 31)
    before = [hydrofw.forecast(project.out, day).season.loc[0, "volume_hm3"] for day in issues]
    project.table.loc["2006-04":, "flow"] *= 2
    project.save()
    after = [hydrofw.forecast(project.out, day).season.loc[0, "volume_hm3"] for day in issues]
    share = 1 / (0.5 + sum(0.5 ** (age / 4) for age in range(5)))
    assert np.divide(after, before) == pytest.approx([1, 2**share], rel=0.01)


def test_a_season_needs_two_months(project):
    with pytest.raises(InputError, match="first and last month"):
        project.run({"forecast.season": [4, 5, 6]})
