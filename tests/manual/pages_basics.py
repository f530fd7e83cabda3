"""The first guides, plugins, interfaces and the source studies."""

import re
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import hydrofw
from hydrofw.contracts.digest import source_digest
from manual.reader import FILE_HEAD, QUICK, ROOT, parsed
from project import run_tests


@pytest.fixture
def gletsch(reader, data):
    """Writes the weather of the guides' site, and gives its measured flow."""
    read = partial(pd.read_csv, index_col=0, parse_dates=True, dayfirst=True)
    weather = read(data / "gletsch/meteo.csv")[["precip(mm/day)", "temp(C)"]]
    weather.set_axis(["precipitation", "temperature"], axis=1).to_csv("weather.csv")
    return read(data / "gletsch/discharge.csv")["Discharge (m3/s)"].rename("flow")


@pytest.fixture
def no_gauge_page(reader, services, gletsch):
    def the_interval_holds_the_truth():
        interval = reader.names["interval"]
        assert gletsch[interval.index].between(interval["q05"], interval["q95"]).mean() > 0.7

    reader.replace("[2001-01-01,", "[2018-01-01,")
    reader.add_options("hydrofw run", QUICK)
    reader.add_options("hydrofw run rhone", "--only gdm")
    reader.after("import hydrofw", the_interval_holds_the_truth)


@pytest.fixture
def short_record_page(reader, gletsch):
    def all_of_it_is_used():
        assert len(hydrofw.Run("runs/more").record["models"]["gdm"]["evidence"]) == 4

    for block in parsed((ROOT / "docs/no-gauge.md").read_text(encoding="utf-8")):
        if head := FILE_HEAD.match(block.content):
            Path(head[2]).write_text(block.content.replace("[2001-01-01,", "[2018-01-01,"), encoding="utf-8")
    gletsch["2020"][15::30].to_csv("gaugings.csv")
    gletsch["2018"].resample("MS").mean().to_csv("monthly.csv")
    (40 * gletsch["2019"] ** 0.5).rename("stage").to_csv("levels.csv")
    reader.add_options("hydrofw run", QUICK)
    reader.add_options("hydrofw run rhone", "--only gdm --set periods.test=[2011-01-01,2011-12-31]")
    reader.after("--out runs/more", all_of_it_is_used)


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
