import datetime

import numpy as np
import pandas as pd
import pytest
from attrs import evolve

import hydrofw
from hydrofw.manifest.reading import read_manifest
from hydrofw.testing import seasons
from hydrofw_hybrid.recommended import (
    OPTIMISM,
    PRIOR_DAYS,
    Recommended,
    across_basins,
    expected_skill,
    starting_weight,
    updated_weight,
)
from hydrofw_rnn.regional.model import Regional

NO_MODELS = {"models": None}
QUICK = NO_MODELS | {"models.regional.tuning": "code", "calibration.evaluations": 1500}


@pytest.mark.parametrize(
    ("settings", "only", "expected"),
    [
        (NO_MODELS, (), ["gdm", "regional", "recommended"]),
        (NO_MODELS, ["gdm"], ["gdm"]),
        (NO_MODELS | {"calibration.gdm.evaluations": 7}, (), ["gdm", "regional", "recommended"]),
        (NO_MODELS | {"combiners.recommended.process": "btop"}, (), ["btop", "regional", "recommended"]),
        (NO_MODELS | {"models.own.use": "btop"}, (), ["own"]),
        ({"models.own.use": "btop", "combiners.best": "recommended"}, (), ["gdm", "own", "regional", "best"]),
    ],
)
def test_the_set_runs_where_no_model_is_named(project, settings, only, expected):
    assert list(read_manifest(project.manifest, settings, only).models) == expected


def test_a_member_takes_options_and_a_misspelt_one_is_refused(project):
    assert read_manifest(project.manifest, QUICK).models["regional"].tuning == "code"
    with pytest.raises(hydrofw.InputError, match=r"models\.gmd\.use: missing"):
        read_manifest(project.manifest, NO_MODELS | {"models.gmd.elevation_step_m": 50})


def test_weights_start_from_the_table_and_other_evidence_favours_the_process_model():
    table = across_basins()
    assert [starting_weight(each, 0) for each in table["gaugings"]] == pytest.approx(table["weight"])
    assert starting_weight(0, 0) < starting_weight(0, 1) < starting_weight(0, 12) < 0.9
    assert starting_weight(200, 12) == pytest.approx(starting_weight(200, 0), abs=0.02)
    skill = [expected_skill(each)["nse"] for each in range(300)]
    assert skill == sorted(skill)


def test_weights_move_to_the_least_squares_ones_but_distrust_a_short_calibration():
    process, network = np.random.default_rng(0).normal(0, [[1], [2]], (2, 200_000))
    assert updated_weight(0.3, process, network) == pytest.approx(4 / (1 + OPTIMISM + 4), abs=0.01)
    assert updated_weight(0.3, process[:0], network[:0]) == 0.3
    assert updated_weight(0.3, 0 * process[:12], network[:12]) == pytest.approx(0.3 + 0.7 * 12 / (12 + PRIOR_DAYS))
    assert updated_weight(0.5, process[:365], network[:365] / 2) < 0.5


def test_an_ungauged_run_leads_with_one_answer_and_its_interval(project, cli):
    settings = NO_MODELS | {"gauges.outlet": {}, "forecast": {"leads": [1], "traces": 2}}
    run = project.run(settings | {"periods": {"calibration": ["2002-01-01", "2002-12-31"]}}, report=True)
    flows, weight = run.discharge("outlet"), across_basins()["weight"][0]
    mean = weight * flows["gdm"] + (1 - weight) * flows["regional"]
    assert flows["recommended"].to_numpy() == pytest.approx(mean.to_numpy(), rel=1e-3)
    for name in ("gdm", "recommended"):
        interval = run.table(f"models/{name}/bands/outlet.csv")
        assert (interval["q05"] < flows[name]).all() and (interval["q95"] > 1.2 * flows[name]).all()
    page = run.report.read_text(encoding="utf-8")
    assert page.index("<h2>The recommended flow") < page.index("<h2>Verdict")
    gain = expected_skill(31)["nse"] - expected_skill(0)["nse"]
    assert f"averages {flows['recommended'].mean():#.3g} m³/s" in page
    assert f"raise NSE by {gain:.2f}" in page and "No daily discharge at outlet" in page
    issued = hydrofw.forecast(project.out, datetime.date(2002, 7, 1)).table.query("best").iloc[0]
    assert issued["model"] == "recommended"
    assert issued["q05"] < 0.85 * issued["discharge"] < issued["q95"] / 1.3


def test_monthly_means_shift_the_weight_to_the_model_that_uses_them(project):
    months = project.table["flow"]["2002":"2004"].resample("MS").mean()
    table = pd.DataFrame({"start": months.index, "end": months.index + pd.offsets.MonthEnd(), "flow": months})
    table.to_csv(project.folder / "months.csv", index=False)
    monthly = {"variable": "discharge", "file": "months.csv", "column": "flow", "unit": "m3/s"}
    run = project.run(QUICK | {"gauges.outlet": {}, "observations.months": monthly | {"start": "start", "end": "end"}})
    parts = run.components("recommended", "outlet")
    assert parts["gdm"].sum() / run.discharge("outlet")["gdm"].sum() == pytest.approx(
        starting_weight(0, 14.4), abs=0.01
    )


def test_the_audit_passes(project):
    found = hydrofw.audit(project.manifest, overrides=QUICK | {"forecast": {"leads": [1], "traces": 2}})
    assert found.query("model == 'recommended'")["passed"].tolist() == [True] * 3


def test_a_basin_far_larger_than_any_trained_on_rests_on_the_process_model():
    basin = hydrofw.band_basin([1000, 2000], 100_000, latitude=46)
    forcing, nothing = seasons(basin), np.full((len(seasons(basin).days), 1), np.nan)
    training = hydrofw.Training(hydrofw.Inputs(basin, forcing), nothing, nothing)
    network = Regional().fit(training, hydrofw.Context(1)).predict(training.inputs)
    members, notes = {"gdm": hydrofw.Flows(2 * network.discharge), "regional": network}, []
    inputs = hydrofw.Inputs(basin, forcing, members)
    answer = Recommended().fit(evolve(training, inputs=inputs), hydrofw.Context(1, note=notes.append)).predict(inputs)
    share = answer.discharge.sum() / network.discharge.sum() - 1
    assert share > 0.6 and f"gdm {share:.2f}" in notes[0]
    assert answer.members.discharge.mean(axis=0) == pytest.approx(answer.discharge, rel=1e-5)
