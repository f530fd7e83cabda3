import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

import hydrofw
from hydrofw import InputError
from hydrofw import workers as pools
from hydrofw.batches.jobs import parse_over, plan_jobs

COLUMN = "gauges.outlet.discharge.column"
OVER = {COLUMN: ["north", "south"], "seed": [1, 2]}


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False, "allowed_failures": 1},
        local_directory=tmp_path_factory.mktemp("dask"),
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(params=["local", "dask"])
def place(request):
    return {"workers": 2} if request.param == "local" else {"scheduler": request.getfixturevalue("scheduler")}


@pytest.fixture(scope="module")
def serial(river, tmp_path_factory):
    folder = tmp_path_factory.mktemp("serial")
    return {
        (column, seed): hydrofw.run(river, folder / f"{column}{seed}", (), {COLUMN: column, "seed": seed}, report=False)
        for column in OVER[COLUMN]
        for seed in OVER["seed"]
    }


def simulations(log):
    """By process, the thread count that each of its simulations saw."""
    return {int(file.stem): file.read_text().split() for file in log.glob("*.log")}


def test_a_batch_equals_single_runs_although_a_worker_dies(river, serial, place, tmp_path):
    settings = {"models.tank.log": tmp_path, "models.tank.trouble": "dies once"}
    batch = hydrofw.batch(river, OVER, tmp_path / "out", overrides=settings, **place)

    assert batch.failures.empty and (tmp_path / "died").exists()
    for (column, seed), single in serial.items():
        rows = batch.scores[(batch.scores[COLUMN] == column) & (batch.scores["seed"] == str(seed))]
        assert rows["value"].tolist() == single.scores["value"].tolist()
        assert batch.run(f"column-{column}_seed-{seed}").discharge("outlet").equals(single.discharge("outlet"))
    notes = [note for name in batch.runs["run"] for note in batch.run(name).record["models"]["tank"]["notes"]]
    assert any(re.match(r"7\d evaluations came from the journal", note) for note in notes)
    assert os.getpid() not in simulations(tmp_path)
    tests = [run.scores.query("model == 'tank' and period == 'test' and metric == 'nse'") for run in serial.values()]
    median = pd.concat(tests)["value"].median()
    assert batch.summary().loc["tank", "50%"] == pytest.approx(median)
    page = batch.report.read_text(encoding="utf-8")
    assert all(text in page for text in (f"{median:.3f}", "Distribution of NSE", "Median NSE by seed", "4 of 4 runs"))


def test_a_plugin_that_holds_an_open_file_gives_the_serial_result_on_two_workers(river, serial, place, tmp_path):
    settings = {"models.tank.log": tmp_path, "models.tank.trouble": "dies once"}
    run = hydrofw.run(river, tmp_path / "out", overrides=settings, report=False, **place)

    for name in ("discharge/outlet.csv", "models/tank/parameters.csv", "models/tank/convergence.csv"):
        assert run.table(name).equals(serial["north", 1].table(name))
    counts = {process: len(runs) for process, runs in simulations(tmp_path).items()}
    assert counts.pop(os.getpid()) < 5
    assert len(counts) >= 2 and sum(counts.values()) > 200


def test_failed_runs_stop_no_others_and_a_second_call_does_only_what_is_missing(river, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(pools, "ATTEMPTS", 2)
    monkeypatch.setattr(pools, "cores", lambda: 6)
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    table, out = tmp_path / "runs.csv", tmp_path / "out"
    rows = "good,north,\n<b>lost</b>,east,\nburst,north,raises\ncrash,north,always dies\n"
    table.write_text(f"name,{COLUMN},models.tank.trouble\n{rows}", encoding="utf-8")
    command = ("batch", river, "--table", table, "--out", out, "--workers", 2, "--set", f"models.tank.log={tmp_path}")

    status, said = cli(*command)
    runs = hydrofw.Batch(out).runs.set_index("name")
    assert status == 1 and "3 of 4 runs did not finish" in said
    assert runs["status"].tolist() == ["done", "refused", "failed", "failed"]
    for problem, words in zip(runs["problem"][1:], ("no column 'east'", "the tank burst", "died"), strict=True):
        assert words in problem
    assert set(hydrofw.Batch(out).scores["run"]) == {"good"}
    assert "<b>" not in (out / "report.html").read_text(encoding="utf-8")
    assert {threads for runs in simulations(tmp_path).values() for threads in runs} == {"3"}
    assert "NUMBA_NUM_THREADS" not in os.environ

    written = (out / "runs" / "good" / "run.json").stat().st_mtime_ns
    table.write_text(f"name,{COLUMN}\ngood,north\nfound,south\n", encoding="utf-8")
    assert cli(*command)[0] == 0
    assert (out / "runs" / "good" / "run.json").stat().st_mtime_ns == written
    assert set(hydrofw.Batch(out).scores["run"]) == {"good", "found"}


def test_a_setting_for_all_runs_holds_within_a_table_that_is_varied(river, tmp_path):
    over = {"models.tank": ["tank"], "forcing.stations.0.elevation_m": [-10]}
    batch = hydrofw.batch(river, over, tmp_path, overrides={"models.tank.trouble": "raises"})
    assert batch.runs["forcing.stations.0.elevation_m"].tolist() == ["-10"]
    assert "the tank burst" in batch.failures["problem"].item() and batch.scores.empty
    assert "0 of 1 runs finished" in batch.report.read_text(encoding="utf-8")


def test_the_workers_end_with_a_killed_command(river, tmp_path):
    settings = ["--set", f"models.tank.log={tmp_path}", "--set", "calibration.evaluations=2000000"]
    command = subprocess.Popen([sys.executable, "-m", "hydrofw", "batch", river, "--out", tmp_path / "out", *settings])
    while command.poll() is None and not simulations(tmp_path):
        time.sleep(0.05)
    (worker,) = map(psutil.Process, simulations(tmp_path))
    command.kill()
    command.wait()
    for _ in range(600):
        try:
            if worker.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.05)
    worker.kill()
    pytest.fail("the worker lives on")


def test_workers_that_cannot_start_are_not_tried_on_every_task(tmp_path):
    (tmp_path / "unguarded.py").write_text(
        "from hydrofw.workers import open_pool\nwith open_pool(1, None) as pool:\n    [*pool.each(abs, range(1000))]"
    )
    ended = subprocess.run([sys.executable, tmp_path / "unguarded.py"], capture_output=True, text=True, timeout=300)
    assert "the workers cannot start" in ended.stderr.splitlines()[-1]


def test_a_scheduler_that_does_not_answer_is_named_and_earlier_results_stay(river, serial, cli, monkeypatch):
    monkeypatch.setattr(pools, "CONNECT_SECONDS", 0.2)
    earlier = serial["south", 2].folder
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        status, said = cli("run", river, "--out", earlier, "--scheduler", address)
    assert status == 2 and f"--scheduler {address}" in said
    assert (earlier / "run.json").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--over", "seed"], "give KEY=A,B"),
        (["--over", "sead=1,2"], "did you mean 'seed'"),
        (["--over", "seed=5..1"], "rising range"),
        (["--over", "seed=1..99999999999"], "at most 100,000"),
        (["--over", "seed=1..1000", "--over", "calibration.evaluations=1..1000"], "1,000,000 runs"),
        (["--over", "calibration.objectives=[nse],[kge]"], "in quotes"),
        (["--table", "nowhere.csv"], "a CSV file that exists"),
        (["--workers", "0"], "give 1 or more"),
        (["missing.toml"], "no such manifest"),
    ],
)
def test_a_batch_that_cannot_work_is_refused_at_once(river, cli, tmp_path, arguments, words):
    status, said = cli("batch", river, *arguments, "--out", tmp_path / "out")
    assert status == 2 and words in said
    assert not (tmp_path / "out").exists()


def test_a_batch_overwrites_neither_a_run_nor_the_users_files(river, serial, tmp_path):
    with pytest.raises(InputError, match="holds a single run"):
        hydrofw.batch(river, out=serial["north", 2].folder)
    (tmp_path / "scores.csv").write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        hydrofw.batch(river, out=tmp_path)
    assert (tmp_path / "scores.csv").read_text() == "mine"


def test_values_may_be_ranges_lists_and_tables():
    given = ["seed=1..3, 7", 'a=["nse","kge"],["nse"]', 'b={ use = "dds", batch = 4 },sceua', "c=08..10", "seed=9"]
    assert parse_over(given) == {
        "seed": ["1", "2", "3", "7", "9"],
        "a": ['["nse","kge"]', '["nse"]'],
        "b": ['{ use = "dds", batch = 4 }', "sceua"],
        "c": ["08", "09", "10"],
    }


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("name,forcing.gauge,seed\nRhône,01013500,\nAare,2268,3\n", "utf-8"),
        ("name;forcing.gauge;seed\r\nRhône;01013500;\r\n;;\r\nAare;2268;3\r\n", "utf-8-sig"),
        ("# Two basins\n\nName; Forcing.Gauge; Seed\nRhône; 01013500\nAare; 2268; 3\n", "cp1252"),
        ("name\tforcing.gauge\tseed\nRhône\t01013500\t\nAare\t2268\t3\n", "utf-16"),
    ],
)
def test_a_table_of_settings_reads_the_same_however_it_was_saved(river, tmp_path, text, encoding):
    (tmp_path / "table.csv").write_bytes(text.encode(encoding))
    assert {job.name: job.settings for job in plan_jobs([river], {}, tmp_path / "table.csv")} == {
        "Rhône": {"name": "Rhône", "forcing.gauge": "01013500"},
        "Aare": {"name": "Aare", "forcing.gauge": "2268", "seed": "3"},
    }


def test_a_value_without_a_heading_is_refused(river, tmp_path):
    (tmp_path / "table.csv").write_text("periods.test\n[2003-01-01, 2003-12-31]\n")
    with pytest.raises(InputError, match=r"line 2: .* double quotes"):
        plan_jobs([river], {}, tmp_path / "table.csv")


def test_every_run_has_a_safe_folder_of_its_own_that_more_values_do_not_rename(river):
    values = ["a", "A", "../a", "..\\a", "a/b", "a?b", "x" * 300, "x" * 301, "a"]
    names = [job.name for job in plan_jobs([river], {"basin.bands": values})]
    assert len({name.casefold() for name in names}) == len(names) == 8
    assert all(Path(name).name == name and re.fullmatch(r"[\w-]{1,64}", name) for name in names)
    few, more = ({job.name for job in plan_jobs([river], {"seed": seeds})} for seeds in (["1"], ["1", "2"]))
    assert few < more
