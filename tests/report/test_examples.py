import functools
import http.server
import shutil
import threading

import pytest

import hydrofw
from hydrofw.examples import real_basins as examples
from hydrofw.examples.demo import write_demo
from hydrofw.manifest.reading import read_manifest


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def published(data, tmp_path, monkeypatch):
    """The folder that a loopback server offers in place of the public copy."""
    root = tmp_path / "published"
    for local, remote in examples.SOURCE_FOLDERS.items():
        shutil.copytree(data / local, root / remote, copy_function=shutil.copyfile)
    for folder in root.glob("**/"):
        folder.chmod(0o755)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=root)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(examples, "SOURCE", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield root
        server.shutdown()


def test_the_demo_is_the_same_every_time_and_keeps_edits(tmp_path):
    first, second = write_demo(tmp_path / "first"), write_demo(tmp_path / "second")
    assert contents(first.parent) == contents(second.parent)
    assert first.read_text(encoding="utf-8").startswith("# SYNTHETIC")
    assert list(read_manifest(first).models) == ["gdm", "regional", "recommended"]
    second.write_text("# mine", encoding="utf-8")
    (second.parent / "hut.csv").unlink()
    write_demo(second.parent)
    assert contents(second.parent) == contents(first.parent) | {second.relative_to(second.parent): b"# mine"}


def test_the_demo_runs_to_a_full_report(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, printed = cli("demo", "--only", "gdm", "--set", "calibration.evaluations=400")
    assert status == 0, printed
    run = hydrofw.Run("hydrofw-demo/run")
    assert run.basin.nesting.tolist() == [[True, False], [True, True]]
    assert run.basin.gauge_area == pytest.approx([60e6, 116e6], rel=0.03)
    assert (run.scores.query("model == 'gdm' and metric == 'nse' and lead.isna()")["value"] > 0.8).all()
    page = run.report.read_text(encoding="utf-8")
    assert "<h1>Demo valley (synthetic data)</h1>" in page
    for title in ("Verdict", "Basin", "Floods", "Hydrographs", "Water balance", "Maps", "Glaciers", "Parameters"):
        assert f"<h2>{title}</h2>" in page


@pytest.mark.parametrize("name", ["gletsch", "sitter"])
def test_a_download_equals_a_copy_and_has_all_that_the_manifest_needs(cli, data, published, tmp_path, name):
    status, printed = cli("example", name, tmp_path / "fetched")
    assert status == 0
    assert "swisstopo" in printed
    assert cli("example", name, tmp_path / "copied", "--from", data)[0] == 0
    assert contents(tmp_path / "fetched") == contents(tmp_path / "copied")
    assert all(file.is_file() for file in read_manifest(tmp_path / "fetched" / f"{name}.toml").files.values())


def test_a_bad_download_leaves_nothing_behind_and_can_be_taken_up_again(cli, data, published, tmp_path):
    served, fetched = published / "ch_rhone_gletsch" / "meteo.csv", tmp_path / "fetched"
    served.write_text("cut short", encoding="utf-8")
    status, printed = cli("example", "gletsch", fetched)
    assert (status, "wrong checksum" in printed) == (1, True)
    served.unlink()
    status, printed = cli("example", "gletsch", fetched)
    assert (status, "--from FOLDER" in printed) == (1, True)
    assert {path.name for path in contents(fetched)} == {"dem.tif", "discharge.csv"}
    assert cli("example", "gletsch", fetched, "--from", data)[0] == 0


def test_edited_files_are_kept_but_not_passed_on_as_the_published_ones(cli, data, tmp_path):
    manifest = examples.write_example("gletsch", tmp_path / "mine", data)
    for path in (manifest, manifest.parent / "gletsch" / "meteo.csv"):
        path.write_text("edited", encoding="utf-8")
    before = contents(manifest.parent)
    assert "meteo.csv: differs, and is kept" in cli("example", "gletsch", manifest.parent, "--from", data)[1]
    assert contents(manifest.parent) == before
    status, printed = cli("example", "gletsch", tmp_path / "other", "--from", manifest.parent)
    assert (status, "not the published file" in printed) == (2, True)


@pytest.mark.parametrize(("name", "message"), [("gletch", "did you mean 'gletsch'"), ("sitter", "holds sitter/")])
def test_a_wrong_name_or_folder_is_explained(cli, tmp_path, name, message):
    status, printed = cli("example", name, tmp_path / "out", "--from", tmp_path)
    assert (status, message in printed) == (2, True)
