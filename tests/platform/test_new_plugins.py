import re
import shutil
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

import hydrofw
from hydrofw.registry import KINDS
from project import run_tests

ROOT = Path(__file__).parents[2]


def test_every_kind_installs_passes_its_tests_and_serves_a_run(river, cli, install, tmp_path):
    for kind in KINDS:
        assert cli("new-plugin", tmp_path / "made" / kind, "--kind", kind, "--name", f"my_{kind}")[0] == 0
    assert len((tmp_path / "made/model/hydrofw_my_model.py").read_text(encoding="utf-8").splitlines()) < 60
    install(*(tmp_path / "made").iterdir())
    for module in (tmp_path / "made").glob("*/hydrofw_*.py"):
        module.unlink()  # so that the tests meet the installed one

    tested = run_tests(tmp_path / "made", tmp_path / "site")
    assert "12 passed" in tested.stdout, tested.stdout

    rows = (river.parent / "river.csv").read_text(encoding="utf-8").splitlines()
    (tmp_path / "weather.csv").write_text("\n".join([f"{rows[0]},pet", *(f"{row},1" for row in rows[1:])]))
    settings = {
        "forcing": {"use": "my_forcing", "file": tmp_path / "weather.csv", "elevation_m": 2000},
        "calibration": {"optimiser": "my_optimiser", "objectives": ["my_metric"], "evaluations": 48},
        "models.mine": "my_model",
        "combiners.middle": {"use": "my_combiner", "members": ["mine", "tank"]},
        "evaluation.metrics": ["my_metric"],
        "postprocessing": "my_postprocessor",
        "forecast": {"leads": [1], "weather": "observed"},
    }
    run = hydrofw.run(river, tmp_path / "run", overrides=settings, report=False)
    scores = run.scores.query("period == 'test' and metric == 'my_metric' and lead.isna()").set_index("model")["value"]
    assert scores["tank"] > 0.9 and scores["middle"] > scores["mine"]
    assert run.record["models"]["mine"]["optimiser"] == "my_optimiser"
    assert {f"hydrofw-my-{kind}" for kind in KINDS} <= set(run.record["packages"])
    assert "my_combiner" in cli("schema")[1]


def test_gr4j_installs_passes_its_tests_and_runs_from_the_command_line(river, cli, install, tmp_path):
    package = shutil.copytree(ROOT / "examples" / "gr4j", tmp_path / "gr4j")
    install(package)
    settings = ("--set", "models.gr4j.use=gr4j", "--set", "forecast.weather=observed")
    status, said = cli("run", river, "--out", tmp_path / "run", "--only", "gr4j", *settings)
    assert status == 0, said
    run = hydrofw.Run(tmp_path / "run")
    assert run.record["packages"]["hydrofw-gr4j"] == "0.1.0"
    assert run.forecasts("outlet").query("model == 'gr4j'")["discharge"].notna().all()
    assert abs(run.table("models/gr4j/balance.csv").set_index("term")["mm_per_year"]["residual"]) < 1e-6
    tested = run_tests(package / "tests", tmp_path / "site")
    assert "4 passed" in tested.stdout, tested.stdout
    sources = "".join(file.read_text(encoding="utf-8") for file in package.glob("hydrofw_gr4j/*.py"))
    assert not re.search(r"(from|import) hydrofw\.", sources)


@pytest.mark.parametrize(
    ("kind", "name", "words"),
    [
        ("modle", "mine", "did you mean 'model'"),
        ("model", "My Model", "small letters"),
        ("model", "../up", "small letters"),
        ("model", "lstm", "already has the name"),
        ("metric", "forcing", "already has the name"),
        ("model", "mine", "already holds README.md"),
    ],
)
def test_a_plugin_that_could_not_work_or_would_overwrite_is_not_written(cli, tmp_path, kind, name, words):
    (tmp_path / "README.md").write_text("mine")
    status, said = cli("new-plugin", tmp_path, "--kind", kind, "--name", name)
    assert status == 2 and words in said
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_the_wheel_holds_every_file_of_every_package(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        held = set(archive.namelist())
    for package in (ROOT / "framework" / "hydrofw", *ROOT.glob("plugins/*/hydrofw_*")):
        files = (file for file in package.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
        assert {file.relative_to(package.parent).as_posix() for file in files} | {f"{package.name}/py.typed"} <= held
