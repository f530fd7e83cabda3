"""The run folder under kills, copies, what-ifs, strangers and the user's own files."""

import json
import os
import shutil
from pathlib import Path

import filelock
import pandas as pd
import pytest

import hydrofw
from hydrofw import InputError
from hydrofw.contracts.digest import file_digest
from hydrofw.report import bulletin
from project import MANIFEST, RESERVOIR

TANK = {"models.gdm.use": "reservoir", "calibration.evaluations": 60, "forecast": {"leads": [1, 2], "traces": 2}}
TWO = {"models.other.use": "reservoir"}
UPPER = {"gauges": {"upper": {"discharge": {"file": "flow.csv", "column": "flow", "unit": "m3/s"}}}}
LAST, EARLIER = "2007-12-31", "2007-06-30"


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr(bulletin, "fan", lambda *_: "")


@pytest.fixture
def tank(project):
    """The settings of a quick run with forecasts."""
    project.save(slice(None, LAST))
    return project.plugin(RESERVOIR) | TANK


def contents(folder, leaving=()):
    found = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
    return {name.as_posix(): path.read_bytes() for name, path in found.items() if name.parts[0] not in leaving}


def edit_record(folder, change):
    record = json.loads((folder / "run.json").read_text(encoding="utf-8"))
    change(record)
    (folder / "run.json").write_text(json.dumps(record), encoding="utf-8")


def weather_file(project, name, first, last, rain=1):
    table = project.table.loc[first:last, ["p", "t", "e"]]
    table.assign(p=table["p"] * rain).to_csv(project.folder / name)
    return [project.folder / name]


def test_a_kill_at_any_point_leaves_the_old_run_or_the_new_one_whole(project, tank, monkeypatch):
    """Copies of the folder before each change to it are what a kill there would leave."""
    renamed = UPPER | {"seed": 2}
    project.run(tank)
    tables, killed = {1: hydrofw.forecast(project.out).table}, []

    def copying_first(change):
        def changed(*arguments, **options):
            killed.append(shutil.copytree(project.out, project.folder / f"killed-{len(killed)}"))
            return change(*arguments, **options)

        return changed

    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "rmdir"):
            patch.setattr(os, name, copying_first(getattr(os, name)))
        project.run(tank | renamed)
    tables[2], seeds = hydrofw.forecast(project.out).table, []
    for run in map(hydrofw.Run, killed):
        seeds.append(run.record["seed"])
        assert all(file_digest(run.file(name)) == content for name, content in run.record["files"].items())
    assert seeds == sorted(seeds) and min(seeds.count(1), seeds.count(2)) > 15

    swap, expected = seeds.index(2), contents(project.out, [".hydrofw", "operations"])
    for at in (0, 4, swap - 1, swap, swap + 8, swap + 16, len(seeds) - 1):
        pd.testing.assert_frame_equal(hydrofw.forecast(killed[at]).table, tables[seeds[at]])
        project.run(tank | renamed, killed[at].name)
        found = contents(killed[at], [".hydrofw", "operations"])
        assert found.keys() == expected.keys()
        assert all(found[name] == expected[name] for name in found if name.endswith(".csv"))


def test_forecasts_are_served_while_a_run_holds_the_folder(project, tank):
    project.run(tank)
    expected = hydrofw.forecast(project.out).table
    with filelock.FileLock(project.out / ".hydrofw/lock"):
        pd.testing.assert_frame_equal(hydrofw.forecast(project.out).table, expected)


def test_forecasts_stay_with_the_whole_run_until_another_whole_one(project, tank):
    project.run(tank | TWO)
    whole = hydrofw.forecast(project.out).table
    assert set(whole["model"]) == {"gdm", "other"}
    for only in ("gdm", "other"):
        assert project.run(tank | TWO | {"seed": 2}, only=[only]).models == [only]
        served = hydrofw.forecast(project.out)
        pd.testing.assert_frame_equal(served.table, whole)
        assert "--only" in served.notes[-1]
    fitted = (project.out / "models/gdm/fit.json").read_bytes()
    project.run(tank | TWO | {"seed": 2})
    assert (project.out / "models/gdm/fit.json").read_bytes() == fitted
    fresh = hydrofw.forecast(project.run(tank | TWO | {"seed": 2}, "fresh").folder).table
    pd.testing.assert_frame_equal(hydrofw.forecast(project.out).table, fresh)
    assert not fresh.equals(whole) and not (project.out / "operations/run").exists()


def test_a_file_that_excel_holds_open_is_named_and_nothing_is_lost(project, tank, monkeypatch):
    before, replace = project.run(tank).scores, os.replace

    def held(source, target):
        if Path(target) == project.out / "scores.csv":
            raise PermissionError(13, "Access is denied", str(source), 5, str(target))
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", held)
        with pytest.raises(InputError, match=r"out.scores\.csv: .* Excel"):
            project.run(tank | {"seed": 2})
    assert pd.read_csv(project.out / "scores.csv")["value"].equals(before["value"])
    expected = project.run(tank | {"seed": 2}, "fresh").scores
    assert hydrofw.Run(project.out).scores.equals(expected) and not expected.equals(before)
    project.run(tank | {"seed": 2})
    assert pd.read_csv(project.out / "scores.csv")["value"].equals(expected["value"])
    assert not list(project.out.rglob("*.partial*"))


def test_a_users_file_under_a_name_that_the_run_needs_is_refused_before_any_fit(project, tank):
    project.run(tank)
    (project.out / "discharge/upper.csv").write_text("mine")
    before = contents(project.out)
    with pytest.raises(InputError, match=r"discharge/upper\.csv, which hydrofw did not write"):
        project.run(tank | UPPER)
    assert contents(project.out) == before


def test_the_users_own_and_edited_files_survive_every_command(project, tank, caplog):
    def commands(seed):
        project.run(tank | {"seed": seed} | (TWO if seed == 2 else {}))
        hydrofw.check(project.manifest, project.out, overrides=tank)
        hydrofw.forecast(project.out)
        hydrofw.simulate(project.out, out=project.out / "simulation")

    commands(1)
    untouched = ["discharge/.notes.partial.txt", "operations/.x.partial.txt", ".a.partial.csv", "record_length.csv"]
    in_the_way = ["scores.csv", "check.html", "models/gdm/fit.json", "models/other/parameters.csv"]
    in_the_way += ["operations/latest.html", f"operations/{LAST}/forecast.csv", "simulation/discharge/outlet.csv"]
    scratch = f"discharge/.{'0' * 32}.partial.csv"
    (project.out / "models/other").mkdir()
    for name in (*untouched, *in_the_way, scratch):
        (project.out / name).write_text(f"my {name}")
    commands(2)
    found = contents(project.out)
    assert all(found[name] == f"my {name}".encode() for name in untouched)
    assert {name: text for name, text in found.items() if ".kept" in name} == {
        f"{name}.kept-1": f"my {name}".encode() for name in in_the_way
    }
    assert all(found[name] != found[f"{name}.kept-1"] and str(Path(name)) in caplog.text for name in in_the_way)
    assert scratch not in found


def test_an_edited_result_that_the_next_run_does_not_make_stays(project, tank):
    project.run(tank)
    (project.out / "forecasts/outlet.csv").write_text("mine")
    project.run(tank | {"forecast": None})
    assert contents(project.out / "forecasts") == {"outlet.csv": b"mine"}


def test_a_batch_keeps_a_table_that_the_user_has_edited(project, tank):
    for _ in range(2):
        batch = hydrofw.batch(project.manifest, out=project.out, overrides=tank | {"forecast": None}, workers=1)
        assert batch.failures.empty
        (project.out / "runs.csv").write_text("mine")
    assert {path.name: path.read_text() for path in project.out.glob("*.kept-*")} == {"runs.csv.kept-1": "mine"}


@pytest.mark.parametrize("written_by", ["today", "0.2.0"])
@pytest.mark.parametrize("how", ["copied", "moved"])
def test_a_copied_or_moved_project_reads_the_files_beside_it(project, tank, tmp_path, how, written_by):
    project.run(tank, "runs/basin")
    expected = hydrofw.forecast(shutil.copytree(project.folder / "runs/basin", project.folder / "runs/twin")).table
    if written_by == "0.2.0":
        edit_record(project.folder / "runs/basin", lambda record: record["manifest"].pop("relative_path"))
    copy = shutil.copytree(project.folder, tmp_path / "copy")
    project.save(slice(None, EARLIER))
    if how == "moved":
        shutil.rmtree(project.folder)
    (copy / "basin.toml").write_text(f"# A remark\n{MANIFEST}")
    pd.testing.assert_frame_equal(hydrofw.forecast(copy / "runs/basin", trust_plugins=True).table, expected)


def test_a_run_folder_moved_alone_reads_its_own_project_and_not_a_strangers(project, tank, tmp_path):
    expected = hydrofw.forecast(project.run(tank).folder).table
    other = tmp_path / "other"
    other.mkdir()
    for name in ("basin.toml", "bands.csv", "weather.csv", "flow.csv"):
        (other / name).write_text("another basin")
    pd.testing.assert_frame_equal(hydrofw.forecast(shutil.move(project.out, other)).table, expected)


def test_a_what_if_leaves_nothing_that_changes_a_real_forecast(project, tank):
    project.run(tank | {"forecast.weather": "observed"})
    stored = contents(project.out, [".hydrofw"])
    recent, real = weather_file(project, "recent.csv", "2007-12-29", LAST), hydrofw.forecast(project.out)
    kept = contents(project.out, [".hydrofw"])
    wet = weather_file(project, "wet.csv", "2007-08-01", LAST, rain=3)
    for changes in (
        {"weather": wet},
        {"overrides": {"forcing.stations.0.file": "wet.csv"}},
        {"overrides": {"forecast.update": False, "forecast.traces": 3}},
    ):
        what_if = hydrofw.forecast(project.out, **changes)
        assert not what_if.table["discharge"].equals(real.table["discharge"])
        assert what_if.page == real.page.parent / "what-if/bulletin.html" and "what-if" in what_if.notes[0]
        assert kept.items() <= contents(project.out).items()
        pd.testing.assert_frame_equal(hydrofw.forecast(project.out, weather=recent).table, real.table)
    assert stored == contents(project.out, [".hydrofw", "operations"])
    pd.testing.assert_frame_equal(hydrofw.forecast(project.out).table, real.table)


def test_a_what_if_joins_the_manifests_files_and_is_never_the_latest(project, tank):
    project.run(tank)
    expected = hydrofw.forecast(shutil.copytree(project.out, project.folder / "twin")).table
    project.save(slice(None, "2007-12-20"))
    ahead = weather_file(project, "ahead.csv", "2007-12-21", LAST)
    project.table[["flow"]].to_csv(project.folder / "flow.csv")
    pd.testing.assert_frame_equal(hydrofw.forecast(project.out, weather=ahead).table, expected)
    assert not (project.out / "operations/latest.html").exists()
    real = hydrofw.forecast(project.out)
    assert (project.out / "operations/latest.html").read_bytes() == real.page.read_bytes()
    project.save(slice(None, LAST))
    real = hydrofw.forecast(project.out)
    assert sorted(contents(real.page.parent)) == [
        "bulletin.html",
        "forecast.csv",
        "inputs.csv",
        "members.csv",
        "week.csv",
    ]


def test_weather_files_follow_on_from_each_other_only_if_kept(project, tank, cli):
    project.run(tank)
    expected = hydrofw.forecast(shutil.copytree(project.out, project.folder / "twin")).table
    weather_file(project, "weather.csv", None, "2006-12-31")
    first, second = weather_file(project, "a.csv", "2007", EARLIER), weather_file(project, "b.csv", "2007-07", LAST)
    hydrofw.forecast(project.out, weather=first)
    with pytest.raises(InputError, match="only with --keep"):
        hydrofw.forecast(project.out, weather=second)
    assert cli("forecast", project.out, "--weather", *first, "--keep")[0] == 0
    kept = hydrofw.forecast(project.out, weather=second, keep=True)
    pd.testing.assert_frame_equal(kept.table, expected)
    assert (project.out / "operations/latest.html").read_bytes() == kept.page.read_bytes()


def test_a_new_runs_corrected_days_win_over_the_history_of_the_old(project, tank):
    hydrofw.forecast(project.run(tank).folder)
    project.table.loc["2006-12", "p"] += 30
    project.save(slice(None, LAST))
    project.run(tank)
    fresh = project.run(tank, "fresh").folder
    project.save(slice("2007-01-01", "2007-01-02"))
    pd.testing.assert_frame_equal(hydrofw.forecast(project.out).table, hydrofw.forecast(fresh).table)


def test_plugin_files_run_only_if_the_user_has_run_them_or_says_so(project, tank, cli, tmp_path, monkeypatch):
    trace = tmp_path / "ran"
    project.plugin(f"{RESERVOIR}\nopen({str(trace)!r}, 'w').close()")
    project.run(tank)
    assert cli("forecast", project.out)[0] == 0
    for stranger in ("edits the file", "has another cache"):
        with monkeypatch.context() as patch:
            code = (project.folder / "local.py").read_text()
            if stranger == "edits the file":
                (project.folder / "local.py").write_text(f"{code}\n# more")
            else:
                patch.setenv("HYDROFW_CACHE", str(tmp_path / "cache"))
            for command in ("forecast", "simulate"):
                trace.unlink()
                status, said = cli(command, project.out)
                assert (status, "local.py" in said, "--trust-plugins" in said, trace.exists()) == (2, True, True, False)
                assert cli(command, project.out, "--trust-plugins")[0] == 0 and trace.exists()
            (project.folder / "local.py").write_text(code)


def test_a_strangers_names_and_links_reach_nothing_outside_the_folder(project, tank, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "mine.txt").write_text("mine")
    project.run(tank)
    (project.out / "link").symlink_to(outside)
    for name in ("../../outside/mine.txt", str(outside / "mine.txt"), "link/mine.txt"):
        edit_record(project.out, lambda record, n=name: record["files"].update({n: file_digest(outside / "mine.txt")}))
        assert not project.run(tank).has(name)
    (project.out / "operations").symlink_to(outside)
    with pytest.raises(InputError, match="leads out of"):
        hydrofw.forecast(project.out)
    assert contents(outside) == {"mine.txt": b"mine"}


@pytest.mark.parametrize(("name", "text"), [("run.json", "{}"), ("run.json", "[]"), ("models/gdm/fit.json", "[]")])
def test_a_record_of_the_wrong_shape_is_refused_and_made_again(project, tank, cli, name, text):
    expected = hydrofw.forecast(project.run(tank).folder).table
    (project.out / name).write_text(text)
    for command in ("forecast", "simulate"):
        status, said = cli(command, project.out)
        assert (status, Path(name).name in said, "damaged" in said) == (2, True, True)
    pd.testing.assert_frame_equal(hydrofw.forecast(project.run(tank).folder).table, expected)


@pytest.mark.parametrize("damage", [b"", b"not an archive", b"PK\x03\x04 torn"])
def test_a_damaged_history_says_what_to_do(project, tank, damage):
    expected = hydrofw.forecast(project.run(tank).folder).table
    (history := project.out / "operations/history.npz").write_bytes(damage)
    with pytest.raises(
        InputError, match=r"history\.npz: it is damaged; delete it, and forecast from files that [^(]*$"
    ):
        hydrofw.forecast(project.out)
    history.unlink()
    pd.testing.assert_frame_equal(hydrofw.forecast(project.out).table, expected)


@pytest.mark.parametrize("name", ["कोशी", "แม่น้ำโขง", "سفید\u200cرود", "Rho\u0302ne", "𠀀" * 60])
def test_a_gauge_may_be_named_in_any_script(project, tank, name):
    project.manifest.write_text(MANIFEST.replace("gauges.outlet", f'gauges."{name}"'), encoding="utf-8")
    flows = project.run(tank | {"forecast": None}).discharge(name)
    assert flows["observed"].to_numpy() == pytest.approx(project.table.loc["2002":"2006", "flow"].to_numpy())


@pytest.mark.parametrize(("name", "words"), [("𠀀" * 64, "takes 256 bytes"), ("\u0302a", "cannot name a file")])
def test_a_name_that_no_file_can_have_is_refused(project, name, words):
    project.manifest.write_text(MANIFEST.replace("gauges.outlet", f'gauges."{name}"'), encoding="utf-8")
    with pytest.raises(InputError, match=words):
        project.run()
