"""The first guides, plugins, interfaces and the source studies."""

import re
import sys
from pathlib import Path

import pytest

import hydrofw
from hydrofw.contracts.digest import source_digest
from manual.reader import QUICK
from project import run_tests


@pytest.fixture
def tutorial_page(reader):
    reader.add_options("hydrofw run", f"{QUICK} --set periods.calibration=[2009-01-01,2010-12-31]")
    reader.replace("years=80", "years=3")


@pytest.fixture
def plugin_page(reader, install, tmp_path, monkeypatch):
    package, site = Path("my-bucket").resolve(), tmp_path / "site"

    def pip(*words):  # an editable install would change the environment
        install(words[2])
        (site / "hydrofw_bucket.py").unlink()
        monkeypatch.syspath_prepend(package)

    def passes(folder):
        tested = run_tests(Path(folder).resolve(), site)
        assert tested.returncode == 0, tested.stdout

    def fails_on_the_balance():
        assert re.search(r"water_balance: .* do not add up", run_tests(package).stdout)

    def forget_the_module():
        del sys.modules["hydrofw_bucket"]
        source_digest.cache_clear()

    def ice_helps():
        forget_the_module()
        scores = hydrofw.compare(["demo/run", "demo/ice"]).scores
        assert scores["ice"]["upper", "bucket", 0] > scores["run"]["upper", "bucket", 0] > 0.3
        assert scores["ice"]["upper", "hybrid", 1] > scores["ice"]["upper", "climatology", 1]

    reader.programs |= {"pip": pip, "pytest": passes}
    reader.replace("evaluations=300", "evaluations=64")
    reader.after("+            icemelt =", fails_on_the_balance)
    reader.before("hydrofw run", forget_the_module)
    reader.after("hydrofw compare", ice_helps)


@pytest.fixture
def reference_interfaces_page(reader):
    reader.add_options("hydrofw demo", "--only gdm --set calibration.evaluations=200")


@pytest.fixture
def reference_physics_page(reader):
    def prints_what_it_says():
        assert f"print(runoff.tolist())  # {reader.said}" in reader.text

    reader.after("print(runoff", prints_what_it_says)


@pytest.fixture
def reference_studies_page(reader):
    """Of each study only the process model runs here. tests/networks has the networks of the presets."""
    quick = "--set calibration.evaluations=50 --set periods.test=[2011-01-01,2011-12-31]"
    reader.add_options("hydrofw run sitter", f"{quick} --only btop --set periods.calibration=[2008-01-01,2008-12-31]")
    reader.add_options("hydrofw run gletsch", f"{quick} --only gdm")
