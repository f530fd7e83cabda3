import subprocess
import sys
import threading
from pathlib import Path

import pytest

from hydrofw.cli.screen import Terminal
from hydrofw.manifest.reference import reference_page
from hydrofw.registry import discover

HEAVY = {"keras", "tensorflow", "numba", "pymoo", "pyflwdir", "rasterio", "matplotlib", "xarray", "scipy"}


def imported_by(*arguments):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from hydrofw.cli import main; main()"
    printed = subprocess.check_output([sys.executable, "-c", script, *map(str, arguments)], encoding="utf-8")
    return set(printed.splitlines()[-1].split())


@pytest.mark.parametrize("command", ["--help", "plugins"])
def test_quick_commands_load_no_heavy_library(command):
    assert not imported_by(command) & {*HEAVY, "pandas"}


def test_an_unchanged_run_loads_no_heavy_library(project, cli):
    cli("run", project.manifest, "--out", project.out)
    assert not imported_by("run", project.manifest, "--out", project.out) & HEAVY


def test_plugins_lists_all_kinds(cli):
    printed = cli("plugins")[1]
    for entry in ("forcing stations", "model gdm", "combiner residual", "optimiser sceua", "metric nse"):
        assert f"{entry} hydrofw" in printed


def test_describe_gives_units_and_ranges(cli, monkeypatch):
    monkeypatch.setattr("hydrofw.cli.screen.console.width", 200)
    assert "lapse_rate Γ °C/m 0.0057 0.004 to 0.008" in cli("describe", "gdm")[1]
    assert cli("describe", "gmd") == (2, "error: there is no plugin or table 'gmd'; did you mean 'gdm'?")


def test_a_pair_without_an_equals_sign_is_refused_under_its_own_option(cli, tmp_path):
    assert cli("init", tmp_path, "--at", "46,8", "--address", "dem") == (2, "error: --address dem: give NAME=URL")


def test_a_log_is_not_silent_while_a_task_reports_nothing(monkeypatch):
    lines, heard = [], threading.Event()
    monkeypatch.setattr("hydrofw.cli.screen.LOG_EVERY_SECONDS", 0.01)
    monkeypatch.setattr(Terminal, "say", lambda self, text: (lines.append(text), heard.set()))
    with Terminal().task("compiling"):
        assert heard.wait(30)
    assert lines[0].endswith("s so far.") and lines[-1].startswith("compiling: done")


def test_the_reference_page_is_current():
    page = Path(__file__).parents[2] / "docs/reference/manifest.md"
    assert page.read_text(encoding="utf-8") == reference_page(discover()), "run `make reference`"
