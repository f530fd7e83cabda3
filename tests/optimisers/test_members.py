"""A posterior's members, from the calibration to the tables, the forecasts and the BMI."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import hydrofw
from hydrofw import Inputs, testing
from hydrofw.fitting.fitted import Calibrated
from hydrofw.fitting.sampling import interval
from hydrofw.testing import synthetic
from hydrofw_btop import BTOP
from hydrofw_gdm import GDM
from project import RESERVOIR, Project, simulated

ENOUGH = {"calibration.evaluations": 1500}
WITHOUT_GAUGE = {"gauges.outlet": {}}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("members"))
    forecast = {"forecast": {"leads": [1, 3], "traces": 5}, "calibration.members": 20}
    return project, project.run(ENOUGH | forecast | {"scenarios.warm.temperature_change": 2}, report=True)


@pytest.mark.parametrize("model", [GDM(), BTOP()], ids=["gdm", "btop"])
def test_the_batched_members_equal_separate_runs(model):
    basin = testing.valley()
    simulator, forcing = model.prepare(basin), testing.seasons(basin, 1.5)
    space = simulator.space
    points = np.random.default_rng(0).uniform(0.3, 0.7, (19, len(space.free)))
    sets = [space.values(each) for each in space.parameter_sets(points)]
    plain = SimpleNamespace(simulate=simulator.simulate, space=space, branches=simulator.branches)
    fast, slow = (Calibrated(each, {}, parameter_sets=sets) for each in (simulator, plain))
    first, rest = (Inputs(basin, forcing.rows(rows)) for rows in (slice(400), slice(400, None)))
    states = [each.predict(first).state for each in (fast, slow)]
    found, expected = (each.predict(rest, state) for each, state in zip((fast, slow), states, strict=True))

    def assert_near(one, other):
        assert one == pytest.approx(other, rel=2e-3, abs=2e-3 * np.abs(other).max() + 1e-2)

    assert_near(found.members.discharge[18], simulator.simulate(sets[18], forcing).discharge[400:])
    assert_near(found.discharge, expected.members.discharge.mean(axis=0))
    for field in ("components", "series", "maps"):
        for name, values in getattr(expected, field).items():
            assert_near(getattr(found, field)[name], values)
    for store, change in expected.balance.storage_change.items():
        assert found.balance.storage_change[store] == pytest.approx(change, abs=0.2)
    outlook = synthetic.outlook(rest.forcing, [30, 31], 3, expected.discharge)
    ahead = [each.forecast(rest, outlook, state).discharge for each, state in zip((fast, slow), states, strict=True)]
    assert len(ahead[0]) == 20
    assert_near(*ahead)


def test_the_tables_are_the_mean_and_the_interval_of_the_members_that_are_listed(fitted):
    _, run = fitted
    sets = run.table("models/gdm/members.csv").set_index("member")
    forcing, _ = simulated({})
    forcing = forcing.during(hydrofw.Period(*pd.to_datetime(["2001-01-01", "2006-12-31"]).date))
    runs = [GDM().prepare(run.basin).simulate(dict(row), forcing) for _, row in sets.iterrows()]
    flows = np.array([each.discharge[365:, 0] for each in runs])
    assert len(sets.drop_duplicates()) == 20 and run.record["models"]["gdm"]["evaluations"] <= 1500
    assert run.discharge("outlet")["gdm"].to_numpy() == pytest.approx(flows.mean(axis=0), rel=1e-3)
    low, second, *_ = np.sort(flows, axis=0)  # of twenty, the 5 % point lies at rank 1.05
    assert run.table("models/gdm/spread/outlet.csv")["q05"].to_numpy() == pytest.approx(
        0.95 * low + 0.05 * second, rel=1e-3
    )
    shares = [each.components["icemelt"][365:].sum() / each.discharge[365:].sum() for each in runs]
    ice = run.table("models/gdm/shares.csv").set_index("component").loc["icemelt"]
    assert [ice["q05"], ice["q95"]] == pytest.approx(interval(shares), rel=1e-3)
    year = (forcing.days >= np.datetime64("2003-10-01")) & (forcing.days < np.datetime64("2004-10-01"))
    balances = [each.series["mass_balance"][year].sum() for each in runs]
    found = run.table("models/gdm/mass_balance.csv").set_index("year").loc[2004]
    assert [*found[["annual_mm", "annual_q05", "annual_q95"]]] == pytest.approx(
        [np.mean(balances), *interval(balances)], abs=1
    )
    assert [*run.parameters("gdm").loc["recession", ["q05", "q95"]]] == pytest.approx(interval(sets["recession"]), 1e-4)
    assert abs(run.table("models/gdm/balance.csv").set_index("term")["mm_per_year"]["residual"]) < 0.05


def test_a_further_draw_falls_inside_the_interval_nine_times_in_ten():
    draws = np.random.default_rng(0).normal(size=(33, 20_000))
    low, high = interval(draws[1:])
    assert ((low < draws[0]) & (draws[0] < high)).mean() == pytest.approx(0.9, abs=0.01)


def test_daily_forecasts_go_on_from_each_members_state_and_equal_the_hindcast(fitted):
    project, run = fitted
    hindcast = run.forecasts("outlet").query("model == 'gdm'").set_index("issue_date")
    for day in ("2006-05-10", "2006-06-20"):
        bulletin = hydrofw.forecast(project.out, pd.Timestamp(day).date())
        assert [*bulletin.table["discharge"]] == pytest.approx([*hindcast.loc[day, "discharge"]], rel=1e-4)
        assert bulletin.members.query("lead == 1")["discharge"].nunique() > 20


def test_a_scenario_has_each_member_and_their_mean(fitted):
    mean, *members = fitted[1].table("scenarios/summary.csv").query("scenario == 'warm'")["discharge"]
    assert len(set(members)) == 20 and mean == pytest.approx(np.mean(members), rel=1e-5)


def test_the_bmi_steps_the_members_mean(fitted):
    bmi = pytest.importorskip("hydrofw.bmi").HydrofwBmi()
    bmi.initialize(fitted[0].out)
    bmi.update_until(200)
    bmi.update()
    assert bmi.get_value_ptr("discharge")[0] == pytest.approx(fitted[1].discharge("outlet")["gdm"].iloc[200], 1e-4)


def test_every_member_meets_the_constraints_and_none_fails(project):
    objectives = [{"use": "nse"}, {"use": "pbias", "limit": 1}]
    settings = project.plugin(RESERVOIR) | ENOUGH | {"models.gdm": {"use": "reservoir", "fails_above": 12}}
    run = project.run(settings | {"calibration.objectives": objectives})
    sets, days = run.table("models/gdm/members.csv"), project.table.loc["2001":"2004"]
    assert len(sets.drop_duplicates(["keep", "share"])) > 25
    for keep, share in sets[["keep", "share"]].to_numpy():
        flow = pd.Series([0, *days["p"] * share / 2]).ewm(alpha=1 - keep, adjust=False).mean().to_numpy()[1:]
        assert abs(flow[365:].sum() / days["flow"].iloc[365:].sum() - 1) <= 0.01001
        assert flow.max() <= 12.001


def test_one_member_or_too_few_evaluations_leave_the_best_set_alone(project):
    plain = project.run(ENOUGH | {"calibration.members": 1}).record["models"]["gdm"]
    assert (plain["evaluations"], plain["posterior_members"], plain["notes"]) == (1500, 0, [])
    short = project.run()
    assert not short.has("models/gdm/members.csv")
    assert "drawing 32 members takes" in short.record["models"]["gdm"]["notes"][0]


def test_without_evidence_the_members_are_draws_from_the_prior(project):
    (project.folder / "prior.toml").write_text("parameters.share = { centre = 1.55, spread = 0.02 }")
    settings = project.plugin(RESERVOIR) | WITHOUT_GAUGE | {"models.gdm.use": "reservoir"}
    assert not project.run(settings).has("models/gdm/members.csv")
    run = project.run(settings | {"calibration.prior_file": "prior.toml", "calibration.members": 200})
    quartiles = run.table("models/gdm/members.csv")["share"].quantile([0.25, 0.5, 0.75])
    assert [*quartiles] == pytest.approx(1.55 + 2.9 * 0.02 * 0.74 * np.array([-1, 0, 1]), abs=0.015)
    assert run.record["models"]["gdm"]["evaluations"] == 200


def test_draws_from_a_prior_near_the_end_of_a_range_keep_its_centre(project):
    (project.folder / "prior.toml").write_text("parameters.share = { centre = 0.5, spread = 0.2 }")
    settings = {"models.gdm.use": "reservoir", "calibration.prior_file": "prior.toml", "calibration.members": 100}
    members = project.run(project.plugin(RESERVOIR) | WITHOUT_GAUGE | settings).table("models/gdm/members.csv")
    assert members["share"].mean() == pytest.approx(0.5, abs=0.1) and members["share"].std() > 0.3
    assert members["keep"].mean() == pytest.approx(0.5, abs=0.1)


def test_without_evidence_the_glaciers_usual_balance_weighs_the_draws(project):
    project.table["t"] += 2
    project.save()
    given, weighed = (
        project.run(WITHOUT_GAUGE | {"calibration.evaluations": count}).table("models/gdm/mass_balance.csv")
        for count in (0, 3000)
    )
    assert abs(weighed["annual_mm"].mean() + 600) < abs(given["annual_mm"].mean() + 600) / 2


def test_a_pareto_method_sees_the_prior_too(project):
    (project.folder / "prior.toml").write_text("parameters.keep = { centre = 0.2, spread = 0.002 }")
    settings = project.plugin(RESERVOIR) | {
        "models.gdm.use": "reservoir",
        "periods.calibration": "[2004-06-01, 2004-08-31]",
    }
    calibration = {
        "optimiser": "nsga2",
        "objectives": ["nse", "log_nse"],
        "evaluations": 1200,
        "prior_file": "prior.toml",
    }
    held, loose = (
        project.run(settings | {"calibration": calibration | {"prior": weight}}).table("models/gdm/pareto.csv")["keep"]
        for weight in (1, 0)
    )
    assert held.to_numpy() == pytest.approx(0.2, abs=0.01) and loose.min() > 0.5
