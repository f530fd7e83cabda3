"""Design figures and plants in whole runs of the synthetic basin."""

import numpy as np
import pandas as pd
import pytest

import hydrofw
from hydrofw.report.design import design, disagreement
from hydrofw.report.hydropower import hydropower
from hydrofw.report.layout import Chart, Table
from hydrofw.report.rendering import render_page
from hydrofw.scenarios.spread import future_figures
from hydrofw_gdm import GDM
from project import RESERVOIR

TANK = {"models": {"tank": {"use": "reservoir"}}}
MILL = {"plants.mill": {"gauge": "outlet", "head_m": 100, "design_flow": 1000, "efficiency": 0.5}}
DEFAULTS, SHARES = GDM().space().defaults, {"wet": 1.4, "dry": 1.0, "drier": 0.7}
WHOLE = ["2002-01-01", "2006-12-31"]
MW = 0.981 * 0.5
"""For each m³/s."""


def figures(run):
    return run.table("design/outlet/summary.csv").set_index("figure")


def test_observations_count_unless_they_are_the_test_periods(project):
    settings = project.plugin(RESERVOIR) | TANK
    before = project.run(settings)
    project.table.loc["2005":, "flow"] *= 4
    project.save()
    after = project.run(settings, "after")
    pd.testing.assert_frame_equal(figures(before), figures(after))
    assert "Mean flow" in disagreement(after, "outlet", figures(after))[0].details[0]

    periods = {"calibration": ["2002-01-01", "2004-12-31"], "validation": ["2005-01-01", "2006-12-31"]}
    whole, flow = project.run(settings | {"periods": periods}, "whole"), project.table.loc["2002":"2006", "flow"]
    assert figures(whole)["value"][["mean", "q95"]].tolist() == pytest.approx([flow.mean(), flow.quantile(0.05)], 1e-3)
    assert not disagreement(whole, "outlet", figures(whole))


def test_the_model_is_the_best_outside_the_test_period(project):
    fixed = {
        name: {"use": "gdm", "parameters": DEFAULTS | {"precipitation_correction": share}}
        for name, share in SHARES.items()
    }
    settings = {"models": fixed}
    flows = project.run(settings).discharge("outlet")
    project.table["flow"] = pd.concat([flows["dry"][:"2004"], flows["wet"]["2005":]])
    project.save()
    assert project.run(settings).table("design.csv").to_numpy().tolist() == [["outlet", "dry", 5, 1096]]


def test_a_plant_in_the_report_in_a_scenario_and_in_the_bulletin(project):
    drier = {"scenarios.drier.precipitation_change": -20, "forecast": {"leads": [1, 2], "traces": 2}}
    run = project.run(project.plugin(RESERVOIR) | TANK | MILL | drier)
    mean = run.table("plants/mill/summary.csv").set_index("figure")["value"]["mean_gwh"]
    assert mean == pytest.approx(figures(run)["value"]["mean"] * MW * 8.766, rel=2e-3)
    later = run.table("scenarios/design.csv").set_index("figure")
    assert later["plant"].dropna().to_dict().keys() >= {"p90_gwh", "firm_mw"}
    # The tank is linear and the turbines never full, so each flow falls as the precipitation does.
    flows = later.loc[["mean", "q95", "low_7_day_10", "flood_100"]]
    assert flows["change"].tolist() == pytest.approx([-20] * 4, abs=0.1)
    assert flows["future"].tolist() == pytest.approx((0.8 * figures(run)["value"][flows.index]).tolist(), rel=2e-3)
    table = next(block for block in design(run).blocks if isinstance(block, Table))
    assert table.header == ["", "Today", "drier, 2002–2006", "Change (%)"]
    today, future, change = next(row[1:] for row in table.rows if row[0] == "mill: P90 (GWh/yr)")
    shown = [float(cell.text.split()[0].replace("−", "-")) for cell in (today, future, change)]
    assert shown == pytest.approx(later.loc["p90_gwh", ["value", "future", "change"]].tolist(), rel=0.03)
    assert sum(isinstance(block, Chart) for block in design(run).blocks) == 3
    assert "extended by the ensemble of tank" in render_page("", "", [design(run)])

    bulletin = hydrofw.forecast(run.folder)
    energy = pd.read_csv(bulletin.page.with_name("energy.csv"))
    assert energy["energy_mwh"].to_numpy() == pytest.approx(bulletin.table["discharge"].to_numpy() * MW * 24)
    assert "Energy at mill" in bulletin.page.read_text(encoding="utf-8")


def test_a_plants_change_is_that_of_the_observed_river_whatever_the_models_volume(project):
    """The model has half of the river's water, and would never fill turbines that the river fills on most days."""
    fixed = {"models": {"gdm": {"use": "gdm", "parameters": DEFAULTS}}, "periods": {"calibration": WHOLE}}
    modelled = project.run(fixed).discharge("outlet")["gdm"]
    project.table["flow"] = 2 * modelled
    project.save()
    size = float(2 * modelled.quantile(0.4))
    settings = MILL | {"plants.mill.design_flow": size, "scenarios.wet.precipitation_change": 30}
    run = project.run(fixed | settings)
    wetter = run.table("scenarios/wet/gdm/discharge/outlet.csv")["gdm"]
    found = run.table("scenarios/design.csv").set_index("figure").loc["mean_gwh", ["value", "future"]]
    assert found.tolist() == pytest.approx(
        [(2 * q).clip(upper=size).mean() * MW * 8.766 for q in (modelled, wetter)], 3e-3
    )


def test_the_two_intervals_combine_as_independent_lognormal_errors():
    keys = {"model": "gdm", "gauge": "a", "plant": "", "figure": ["q95", "q99"]}
    today = pd.DataFrame(keys | {"value": [10, 0], "low": [10 * np.exp(-0.3), 0], "high": [10 * np.exp(0.12), 2]})
    change = dict(zip(["change", "change_low", "change_high"], 150 * np.exp([0, -0.4, 0.05]) - 100, strict=True))
    found = future_figures(today, pd.DataFrame(keys | {"scenario": "s", "period": "p"} | change))
    expected = [15 * np.exp([0, -0.5, 0.13]), [0, 0, 3 * np.exp(0.05)]]
    np.testing.assert_allclose(found[["future", "future_low", "future_high"]], expected)


def test_a_season_gives_no_yearly_figures(project):
    run = project.run(
        project.plugin(RESERVOIR) | TANK | MILL | {"periods": {"calibration": ["2003-05-01", "2003-09-30"]}}
    )
    assert not run.has("design/outlet/summary.csv")
    assert any("the periods span 153 days" in note for note in run.record["notes"])
    assert len(design(run).blocks) == 2
    assert hydropower(run) is None
