"""Every kind of evidence: how it is read, its likelihood, and what it teaches a model."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from hydrofw import InputError
from hydrofw.fitting.likelihood import Piece, independent_values, likelihood_of
from hydrofw.fitting.planning import plan_all
from hydrofw.inputs.loading import load
from hydrofw.inputs.observations import Observations
from hydrofw.manifest.reading import read_manifest
from hydrofw_gdm import GDM
from project import RESERVOIR, score, simulated

UNGAUGED = {"gauges.outlet": {}}
TABLE = {"file": "evidence.csv", "column": "value"}
FIRST = np.datetime64("2002-01-01")


def plan_of(project, settings):
    manifest = read_manifest(project.manifest, settings)
    return plan_all(manifest, load(manifest.experiment))["gdm"]


def write(project, series):
    series.rename("value").to_csv(project.folder / "evidence.csv")


def on_days(variable, offsets):
    days = FIRST + np.array(offsets)
    return Observations(variable, days, days, np.ones(len(days)))


@pytest.mark.parametrize(
    ("offsets", "count"), [([0], 1), (range(0, 360, 30), 12), (range(361), 31), ([0, 6, 100, 101], 2 + 7 / 12)]
)
def test_values_count_by_their_spacing(offsets, count):
    assert independent_values({"a": on_days("discharge", offsets)})["a"] == pytest.approx(count)


@given(st.sets(st.integers(0, 400), min_size=1, max_size=40), st.integers(0, 400))
def test_a_further_value_never_counts_for_less_and_a_copy_adds_nothing(offsets, further):
    seen, more = on_days("swe", sorted(offsets)), on_days("swe", sorted({*offsets, further}))
    alone = independent_values({"a": seen})["a"]
    assert alone - 1e-9 <= independent_values({"a": more})["a"] <= alone + 1 + 1e-9
    assert sum(independent_values({"a": seen, "b": seen}).values()) == pytest.approx(alone)


def test_a_single_figure_has_students_likelihood():
    errors, density = np.array([0, 1, 3, 10.0]), stats.t(4, scale=2).logpdf
    found = Piece((), np.ones(1), 3.0, 1.0).deviance(errors[:, None] ** 2, 1)
    assert found - found[0] == pytest.approx(-2 * (density(errors) - density(0)))


def test_errors_within_the_measurements_uncertainty_have_a_gaussian_likelihood():
    errors = np.array([0.1, 0.5, 1.5])
    found = Piece((), np.ones(1), 0.1, 4.0).deviance(errors[:, None] ** 2, 100)
    assert np.diff(found) == pytest.approx(np.diff(-200 * stats.norm(scale=2).logpdf(errors)))


def test_a_long_records_likelihood_is_that_of_the_usual_objectives(project):
    settings = {"periods": {"calibration": ["2001-01-01", "2006-12-31"]}}
    usual = {"calibration.objectives": [{"use": "nse", "weight": 0.8}, {"use": "log_nse", "weight": 0.2}]}
    plans = plan_of(project, settings), plan_of(project, settings | usual)
    points = np.random.default_rng(0).uniform(0.2, 0.7, (16, len(plans[0].space.free)))
    found, named = (plan.goal.log_posterior(plan.scores(points)[:, :-1], np.zeros(16)) for plan in plans)
    loss = (1 - plans[1].scores(points)[:, :2]) @ [0.8, 0.2]
    assert -2 * named == pytest.approx((1 + 2190 / 12) * np.log(loss))
    assert found - found.mean() == pytest.approx(named - named.mean(), abs=0.03 * np.ptp(named))


def test_a_mostly_dry_river_is_not_best_simulated_without_water(project):
    plan = plan_of(project, {})
    ((name, seen),) = plan.goal.criterion.evidence.items()
    floods = 10.0 * (np.arange(len(plan.forcing.days)) % 50 == 0)
    likelihood = likelihood_of({name: evolve(seen, values=floods[-len(seen) :])}, plan.data)
    runs = np.array([0 * floods, (floods + floods.mean()) / 2])[..., None]
    dry, right_volume = likelihood.misfits(evolve(plan.goal, criterion=likelihood).scores({"discharge": runs}))
    assert right_volume < dry


def test_levels_are_rated_by_a_rising_power_law():
    flow = np.random.default_rng(0).lognormal(size=50)
    days = FIRST + np.arange(50)
    seen = Observations("water_level", days, days, 410 + 0.7 * flow**0.5, gauge=0)
    runs = np.array([3 * flow, 1 / flow, np.roll(flow, 1) + flow])
    exact, falling, blurred = seen.counterpart(days)({"discharge": runs[..., None]})
    assert exact == pytest.approx(seen.values, abs=1e-9)
    assert falling == pytest.approx(np.full(50, seen.values.mean()))
    curves = (
        optimize.curve_fit(lambda q, a, b, c=c: a + b * q**c, runs[2], seen.values, full_output=True)
        for c in (0.35, 0.5, 0.65)
    )
    assert ((blurred - seen.values) ** 2).sum() == pytest.approx(
        min((each[2]["fvec"] ** 2).sum() for each in curves), 0.05
    )


def evidence(kind, flow):
    """The series to write, and the table that declares it."""
    flow = flow["2002":"2004"]
    monthly, discharge = flow.resample("MS").mean(), {"variable": "discharge", "unit": "m3/s"}
    return {
        "one gauging": (flow["2003-07-10":"2003-07-10"], TABLE | discharge),
        "twelve gaugings": (1000 * flow["2003"][15::30], TABLE | discharge | {"unit": "L/s"}),
        "monthly means": (monthly, TABLE | discharge | {"span": "month"}),
        "monthly runoff": (2.16 * flow.resample("ME").sum(), TABLE | discharge | {"span": "month", "unit": "mm"}),
        "yearly means": (flow.resample("YS").mean(), TABLE | discharge | {"span": "year", "gauge": "outlet"}),
        "mean flow": (monthly, discharge | {"value": 2.16 * 365.25 * flow.mean(), "unit": "mm/yr"}),
    }[kind]


@pytest.mark.parametrize("periods", [{}, {"periods.calibration": None}], ids=["calibration", "no calibration"])
@pytest.mark.parametrize("kind", ["one gauging", "twelve gaugings", "monthly means", "monthly runoff", "yearly means"])
def test_each_kind_of_discharge_is_compared_with_the_same_days(project, kind, periods):
    forcing, flow = simulated({})
    series, table = evidence(kind, pd.Series(flow, forcing.days))
    write(project, series)
    plan = plan_of(project, UNGAUGED | periods | {"observations.found": table})
    seen = plan.goal.criterion.evidence["found"]
    assert len(seen) == len(series)
    assert seen.counterpart(forcing.days)({"discharge": flow[None, :, None]})[0] == pytest.approx(seen.values)
    assert plan.forcing.days[0] <= seen.start[0] - 365 and seen.end[-1] <= plan.forcing.days[-1]


def test_more_evidence_narrows_the_posterior_around_the_truth(project):
    forcing, flow = simulated({"precipitation_correction": 1.6})
    settings = project.twin({"precipitation_correction": 1.6}) | {"calibration.evaluations": 1200}
    widths = []
    for kind in ("one gauging", "mean flow", "monthly means"):
        series, table = evidence(kind, pd.Series(flow, forcing.days))
        write(project, series)
        run = project.run(settings | UNGAUGED | {"observations.found": table, "calibration.prior": 0}, kind)
        low, high = run.parameters("gdm").loc["precipitation_correction", ["q05", "q95"]]
        assert low < 1.6 < high
        widths.append(high - low)
    assert widths[2] < min(widths[:2]) / 2 and max(widths) < 2.7


def test_an_uncertain_figure_pulls_less(project):
    settings = project.plugin(RESERVOIR) | UNGAUGED | {"models.gdm.use": "reservoir", "calibration.evaluations": 1200}
    figure, widths = {"value": float(project.table["p"].mean() / 2), "unit": "m3/s"}, []
    for share in (0.01, 0.5):
        run = project.run(settings | {"observations.discharge": figure | {"uncertainty": share * figure["value"]}})
        widths.append(run.table("models/gdm/members.csv")["share"].std())
    assert widths[0] < widths[1] / 2


def test_levels_alone_teach_the_timing(project):
    project.table["flow"] = project.table["p"].ewm(alpha=0.2, adjust=False).mean() / 2
    write(project, (30 + 50 * project.table["flow"] ** 0.5).round())
    settings = {"models.gdm.use": "reservoir", "observations.water_level": TABLE | {"unit": "cm"}}
    run = project.run(project.plugin(RESERVOIR) | UNGAUGED | settings | {"calibration.evaluations": 1200}, report=True)
    found = run.parameters("gdm")
    assert [*found.loc["keep", ["q05", "q95"]]] == pytest.approx([0.8, 0.8], abs=0.01)
    assert found.loc["share", "q95"] - found.loc["share", "q05"] > 2


def test_snow_and_ice_count_with_no_discharge_and_no_calibration_period(project):
    forcing, _ = simulated({})
    basin, truth = plan_of(project, {}).data.basin, {"precipitation_correction": 1.7}
    snow = pd.Series(GDM().prepare(basin).simulate(truth, forcing).series["swe"], forcing.days)["2002":"2006"][::10]
    write(project, snow.where(snow.index.year < 2005, 5000))
    settings = project.twin(truth) | {"periods.calibration": None, "observations.swe": TABLE | {"unit": "mm"}}
    run = project.run(settings | {"calibration.prior": 0})
    assert run.parameters("gdm")["value"]["precipitation_correction"] == pytest.approx(1.7, abs=0.1)
    assert run.record["models"]["gdm"]["evidence"]["swe"]["end"] < "2005"
    assert score(run) > 0.98 and run.discharge("outlet").index[0] == pd.Timestamp("2005-01-01")


def test_few_gaugings_in_a_gauges_file_count(project):
    settings = project.twin({"precipitation_correction": 1.7})
    project.table.loc[:"2004", "flow"] = project.table["flow"]["2003"][15::30].reindex(project.table[:"2004"].index)
    project.save()
    run = project.run(settings | {"calibration.prior": 0})
    assert run.parameters("gdm")["value"]["precipitation_correction"] == pytest.approx(1.7, abs=0.02)
    assert run.record["models"]["gdm"]["evidence"]["discharge at outlet"]["independent"] == 12


def test_evidence_that_is_left_unused_is_named(project):
    old = {"variable": "discharge", "value": 3, "unit": "m3/s", "period": [date(1961, 1, 1), date(1990, 12, 31)]}
    snow = {"value": 100, "unit": "mm", "period": [date(2003, 3, 1), date(2003, 3, 1)]}
    manifest = read_manifest(project.manifest, {"observations.old": old})
    assert "observations.old is not used" in " ".join(map(str, load(manifest.experiment).findings))
    for settings, reason in (
        ({"calibration.objectives": ["nse"]}, "no objective names it"),
        (project.plugin(RESERVOIR) | {"models.gdm.use": "reservoir"}, "this model does not simulate it"),
    ):
        assert plan_of(project, settings | {"observations.swe": snow}).notes == (
            f"It is not fitted to swe, since {reason}.",
        )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE | {"unit": "m3/s"}, 'add span = "month"'),
        (TABLE | {"unit": "%", "span": "month"}, "discharge is in m3/s or"),
        (TABLE | {"unit": "m3/s", "span": "month", "gauge": "outlt"}, "did you mean 'outlet'"),
        (TABLE | {"unit": "mm", "variable": "swe", "gauge": "outlet"}, "only discharge and water_level have a gauge"),
        (TABLE | {"unit": "m3/s", "variable": "flow"}, "set variable to discharge"),
        (TABLE | {"unit": "L/s", "span": "month"}, "observations.discharge: .* likely in m3/s"),
        ({"value": 3000, "unit": "m3/s"}, "likely in L/s"),
        ({"value": -3, "unit": "m3/s"}, "0 or more"),
        ({"value": 3, "unit": "m3/s", "span": "year"}, "span: it serves a file"),
        ({"value": 300, "unit": "mm", "variable": "swe"}, "period: missing"),
        (
            {"value": 3, "unit": "m", "variable": "water_level", "period": ["2003-01-01", "2003-01-01"]},
            "takes 5 or more",
        ),
    ],
)
def test_a_wrong_table_is_refused(project, table, message):
    write(project, project.table["flow"].resample("MS").mean())
    with pytest.raises(InputError, match=message):
        plan_of(project, UNGAUGED | {"observations.discharge": table})


def test_monthly_means_in_a_gauges_file_point_to_the_table(project):
    project.table["flow"].resample("MS").mean().to_csv(project.folder / "flow.csv")
    with pytest.raises(InputError, match=r'\[observations\] table, with variable = "discharge" and span = "month"'):
        plan_of(project, {})
