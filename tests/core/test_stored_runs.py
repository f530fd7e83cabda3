"""Run folders as releases stored them, from a synthetic basin. They are never made again."""

import shutil
from pathlib import Path

import pytest

import hydrofw
from hydrofw.contracts.digest import file_digest
from hydrofw.fitting.fitted import predict_all
from hydrofw.report.page import write_report
from hydrofw.runs.reopening import reopen

stored = pytest.mark.parametrize("archive", sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda p: p.stem)


@stored
def test_a_released_run_folder_opens_whole(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    run = hydrofw.Run(tmp_path)
    assert all(len(run.table(name).columns) for name in run.record["files"] if name.endswith(".csv"))
    write_report(run)
    _, data, models = reopen(tmp_path)
    expected = run.discharge("outlet")
    earlier, since = {"gdm", "lstm", "hybrid", "ensemble"}, {"gdm", "regional", "recommended"}
    assert set(models) == (earlier if run.record["format"] < 3 else since)
    for name, flows in predict_all(models, data.basin, data.forcing).items():
        assert flows.discharge[-len(expected) :, 0] == pytest.approx(expected[name].to_numpy(), rel=1e-4, abs=1e-5)


@stored
def test_using_a_released_run_folder_beside_its_project_changes_none_of_its_files(archive, project, cli):
    shutil.unpack_archive(archive, project.out)
    before = {path: file_digest(path) for path in project.out.rglob("*") if path.is_file()}
    project.save(slice(None, "2002-10-20"))
    assert str(hydrofw.forecast(project.out).issue) == "2002-10-20"
    assert cli("simulate", project.out)[0] == cli("export", project.out, project.folder / "flows.nc")[0] == 0
    assert {path: file_digest(path) for path in before} == before
    added = {path.relative_to(project.out).parts[0] for path in project.out.rglob("*.*") if path not in before}
    assert added == {".hydrofw", "operations", "simulation"}


@stored
def test_a_released_run_folder_forecasts_as_its_hindcast_did(archive, project):
    shutil.unpack_archive(archive, project.out)
    project.table["flow"] = hydrofw.Run(project.out).discharge("outlet")["observed"]
    project.save(slice(None, "2002-09-20"))
    hindcast = hydrofw.Run(project.out).forecasts("outlet").set_index(["issue_date", "model"]).loc["2002-09-20"]
    found = hydrofw.forecast(project.out).table.set_index("model")[["discharge", "q05", "q95"]]
    assert found.to_numpy() == pytest.approx(hindcast.loc[found.index, found.columns].to_numpy(), rel=1e-4)
