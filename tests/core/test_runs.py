import json
import os
import subprocess
import sys

import filelock
import numpy as np
import pandas as pd
import pytest

import hydrofw
from hydrofw import InputError
from project import RESERVOIR, score

HYBRID = {"combiners.hybrid": {"use": "residual", "base": "gdm", "learner": "ridge"}}


def files(folder, pattern="**/*"):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob(pattern) if path.is_file()}


def test_the_optimiser_the_scores_and_the_exported_flows_agree(project):
    run = project.run()
    flows = pd.read_csv(project.out / "discharge/outlet.csv", index_col="date").loc["2002":"2004-12-31"]
    by_hand = 1 - ((flows["gdm"] - flows["observed"]) ** 2).mean() / flows["observed"].var(ddof=0)
    assert by_hand > 0.8
    assert score(run, period="calibration") == pytest.approx(by_hand, abs=1e-8)
    assert run.record["models"]["gdm"]["objectives"]["nse"] == pytest.approx(by_hand, abs=1e-8)
    assert run.table("models/gdm/convergence.csv")["nse"].iloc[-1] == pytest.approx(by_hand, abs=1e-4)
    given = project.run({"models.gdm.parameters": run.parameters("gdm")["value"].to_dict()}, out="given")
    assert given.record["models"]["gdm"]["evaluations"] == 0
    assert score(given, period="calibration") == pytest.approx(by_hand, abs=1e-6)
    assert abs(run.table("models/gdm/balance.csv").set_index("term")["mm_per_year"]["residual"]) < 1e-6


def test_gaps_are_masked_and_counted(project):
    project.table.loc["2002-03-01":"2002-03-10", "flow"] = np.nan
    project.table.loc["2002-07-01":"2002-07-05", "flow"] = -9999
    project.save()
    run = project.run()
    assert run.record["gauges"]["outlet"]["observed_days"]["calibration"] == 1096 - 15
    assert set(run.scores.query("model == 'gdm' and period == 'calibration'")["days"]) == {1096 - 15}
    assert any("1,081 of 1,096 calibration days" in note for note in run.record["notes"])


def test_a_simulation_with_nan_is_a_failed_evaluation(project):
    model = {"models.gdm": {"use": "reservoir", "fails_above": 8}}
    run = project.run(project.plugin(RESERVOIR) | model)
    assert 0 < run.record["models"]["gdm"]["failed"] < 300
    assert run.discharge("outlet").loc[:"2004", "gdm"].notna().all()
    with pytest.raises(InputError, match="evaluations failed"):
        project.run(project.plugin(RESERVOIR) | model | {"models.gdm.fails_above": 0})


def test_a_gauge_with_values_only_in_the_warm_up_is_refused(project, cli):
    project.table.loc["2002":, "flow"] = np.nan
    project.save()
    status, printed = cli("run", project.manifest, "--out", project.out)
    assert status == 2
    assert "0 usable days in the calibration period" in printed


def test_a_basin_without_discharge_runs_with_the_given_parameters(project, cli):
    settings = ("--set", "gauges.outlet={}", "--set", "models.gdm.parameters.recession=0.3")
    assert cli("run", project.manifest, "--out", project.out, *settings)[0] == 0
    run = hydrofw.Run(project.out)
    assert run.parameters("gdm").loc["recession", "value"] == 0.3
    assert (run.discharge("outlet")["gdm"] > 0).all()
    assert run.scores.empty


def test_a_changed_range_is_searched_and_its_bound_flagged(project):
    fixed = project.run().parameters("gdm")["value"].to_dict()
    run = project.run({"models.gdm.parameters": fixed | {"precipitation_correction": [0.1, 0.2]}})
    found = run.parameters("gdm").query("free")
    assert found["at_bound"].to_dict() == {"precipitation_correction": True}
    assert found["value"].item() == pytest.approx(0.2, abs=0.002)


def test_flow_in_the_warm_up_changes_no_score(project):
    before = project.run(HYBRID | {"forecast.weather": "observed"})
    project.table.loc["2001", "flow"] *= 1000
    project.save()
    pd.testing.assert_frame_equal(before.scores, project.run(HYBRID | {"forecast.weather": "observed"}, "again").scores)


def test_flow_in_the_test_period_changes_nothing_fitted(project):
    before = project.run(HYBRID | {"forecast.weather": "observed"})
    project.table.loc["2005":, "flow"] *= 100
    project.save()
    after = project.run(HYBRID | {"forecast.weather": "observed"}, "again")
    for pattern in ("models/*/parameters.csv", "models/*/bands/*", "models/*/fitted/**/*.json", "forecasts/*.json"):
        assert files(before.folder, pattern) == files(after.folder, pattern) != {}
    simulated = ["gdm", "hybrid", "climatology"]
    pd.testing.assert_frame_equal(before.discharge("outlet")[simulated], after.discharge("outlet")[simulated])


def test_missing_warm_up_is_filled_with_the_first_year(project):
    project.save(slice("2002", None))
    run = project.run()
    assert any("first year fills the warm-up" in note for note in run.record["notes"])
    assert score(run) > 0.7


def test_the_order_of_rows_does_not_matter(project):
    before = project.run()
    project.table = project.table.sample(frac=1, random_state=0)
    project.save()
    assert files(before.folder, "discharge/*") == files(project.run(out="again").folder, "discharge/*")


@pytest.mark.parametrize("budget", [5, 97])
def test_the_budget_is_kept_or_refused(project, budget):
    try:
        assert project.run({"calibration.evaluations": budget}).record["models"]["gdm"]["evaluations"] == budget
    except InputError as error:
        assert budget == 5
        assert "too few" in str(error)


def test_weights_steer_between_objectives(project):
    def bias(weight):
        objectives = [{"use": "nse", "weight": 1 - weight}, {"use": "pbias", "weight": weight}]
        calibration = {"calibration.objectives": objectives, "calibration.evaluations": 1500}
        run = project.run(project.plugin(RESERVOIR) | {"models.gdm.use": "reservoir"} | calibration)
        return abs(score(run, period="calibration", metric="pbias"))

    assert bias(0.9) < 0.1 < bias(0.0)


def test_a_pareto_method_keeps_its_front_and_chooses_from_it(project):
    calibration = {"optimiser": "nsga2", "objectives": ["nse", "log_nse"], "evaluations": 600, "prior": 0}
    run = project.run({"calibration": calibration})
    front = run.table("models/gdm/pareto.csv")
    assert len(front) > 1
    assert front["nse"].is_monotonic_decreasing and front["log_nse"].is_monotonic_increasing
    assert front.query("chosen")["nse"].item() == pytest.approx(score(run, period="calibration"), abs=1e-4)


def test_a_second_run_reuses_what_is_unchanged(project, cli):
    arguments = ("run", project.manifest, "--out", project.out)
    cli(*arguments)
    before = files(project.out)
    assert "Nothing has changed" in cli(*arguments)[1]
    assert files(project.out) == before
    assert "gdm: unchanged" in cli(*arguments, "--set", "models.other.use=ridge")[1]
    assert "gdm: unchanged" not in cli(*arguments, "--set", "seed=2")[1]


@pytest.mark.parametrize(
    "name", ["scores.csv", "run.json", "models/gdm/fit.json", "models/gdm/parameters.csv", "basin.npz"]
)
def test_a_truncated_file_is_made_again(project, name):
    before = files(project.run().folder, "**/*.csv")
    (project.out / name).write_bytes((project.out / name).read_bytes()[:40])
    assert project.run().basin.cells == 4
    assert files(project.out, "**/*.csv") == before


@pytest.mark.parametrize("name", ["discharge/outlet.csv", "basin.npz"])
def test_a_truncated_file_is_not_read_as_a_shorter_one(project, cli, name):
    path = project.run().folder / name
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    status, printed = cli("export", project.out, project.folder / "flows.nc")
    assert (status, "is damaged" in printed) == (2, True)


KILLER = """
import os
import hydrofw_evaluators

@frozen
class Fatal:
    ideal = 1.0
    calls = []

    def __call__(self, *arrays):
        self.calls.append(None)
        if len(self.calls) == int(os.environ.get("KILL_AT", 0)):
            os._exit(9)
        return hydrofw_evaluators.hydrofw_metrics()["nse"]()(*arrays)

@hookimpl
def hydrofw_metrics():
    return {"fatal": Fatal}
"""


def test_a_killed_calibration_resumes_and_stale_work_is_not_reused(project):
    settings = project.plugin(KILLER) | {"calibration.objectives": ["fatal"], "calibration.evaluations": 1500}
    script = f"import hydrofw; hydrofw.run({str(project.manifest)!r}, {str(project.out)!r}, overrides={settings})"
    for threads, batch in (("1", "6"), ("2", "32")):  # in the search, and then among the sampler's steps
        environment = os.environ | {"KILL_AT": batch, "NUMBA_NUM_THREADS": threads}
        assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == 9
        with (project.out / ".hydrofw/next/models/gdm/journal.jsonl").open("a") as journal:
            journal.write('{"batch": "torn')
    resumed = project.run(settings)
    assert "came from the journal" in resumed.record["models"]["gdm"]["notes"][0]
    assert files(project.out, "**/*.csv") == files(project.run(settings, "unbroken").folder, "**/*.csv")
    project.table.loc["2003-06", "flow"] *= 1.5
    project.save()
    assert project.run(settings).record["models"]["gdm"]["notes"] == []
    assert files(project.out, "**/*.csv") == files(project.run(settings, "fresh").folder, "**/*.csv")


def test_other_peoples_files_are_left_alone(project):
    project.out.mkdir()
    (project.out / "scores.csv").write_text("mine")
    with pytest.raises(InputError, match=r"scores\.csv, which hydrofw did not write"):
        project.run()
    (project.out / "scores.csv").rename(project.out / "notes.txt")
    project.run({"forecast.weather": "observed"})
    (project.out / "forecasts/mine.csv").write_text("mine")
    project.run()
    assert [path.name for path in (project.out / "forecasts").iterdir()] == ["mine.csv"]
    assert (project.out / "notes.txt").read_text() == "mine"


def test_two_runs_cannot_share_a_folder(project):
    project.run()
    with filelock.FileLock(project.out / ".hydrofw/lock"), pytest.raises(InputError, match="another hydrofw"):
        project.run({"seed": 2})
    assert hydrofw.Run(project.out).record["seed"] == 1


def test_a_full_disk_is_a_clear_error_and_the_fit_is_kept(project, cli, monkeypatch):
    def full(*arguments, **options):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", full)
        status, printed = cli("run", project.manifest, "--out", project.out)
    assert (status, "the disk is full" in printed, ".npz" in printed) == (1, True, True)
    assert not list(project.out.rglob("*partial*"))
    assert "gdm: unchanged" in cli("run", project.manifest, "--out", project.out)[1]


def test_the_record_says_where_the_run_came_from(project):
    project.run()
    record = json.loads((project.out / "run.json").read_text(encoding="utf-8"))
    assert {key: record["models"]["gdm"][key] for key in ("evaluations", "days", "cells")} == {
        "evaluations": 300,
        "days": 4 * 365 + 1,
        "cells": 4,
    }
    assert record["packages"]["numpy"] == np.__version__
    assert len(record["inputs"]) == 3


def test_the_record_length_study_equals_runs_on_those_years(project):
    table = (
        project.run({"study.record_years": [1]}).table("record_length.csv").query("model == 'gdm' and metric == 'nse'")
    )
    short = project.run({"periods.calibration": "[2004-01-01, 2004-12-31]"}, "short")
    assert table["years"].tolist() == [1, 3]
    assert table["value"].iloc[0] == pytest.approx(score(short))


def test_design_figures_are_those_of_the_exported_flows(project):
    run = project.run()
    flow = run.discharge("outlet")["gdm"]
    duration = run.table("design/outlet/duration.csv").set_index("exceeded_percent")["gdm"]
    assert (flow > duration[95]).mean() == pytest.approx(0.95, abs=0.001)
    late_february = flow[(flow.index.month == 2) & (flow.index.day > 20)].mean()
    assert run.table("design/outlet/ten_day.csv").set_index("ten_days")["gdm"][6] == pytest.approx(late_february)
    maxima = run.table("design/outlet/annual_maxima.csv").set_index("year")["gdm"]
    assert maxima.index.tolist() == [2003, 2004, 2005, 2006]
    assert maxima[2004] == flow["2003-10-01":"2004-09-30"].max()
