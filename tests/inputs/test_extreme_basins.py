"""Synthetic basins at the ends of what the Earth has, through `init`, `check` and a run of GDM."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import hydrofw

DAYS = pd.date_range("2001-01-01", "2008-12-31", name="date")
RANDOM = np.random.default_rng(0)
SUMMER = -np.cos(2 * np.pi * (DAYS.day_of_year.to_numpy() - 20) / 365.25)
NOISE = RANDOM.normal(0, 1.5, len(DAYS))
SHOWERS = RANDOM.gamma(0.9, 2.2, len(DAYS)) * (RANDOM.random(len(DAYS)) < 0.5)
"""About 1 mm a day."""
STORMS = 15 * SHOWERS * (RANDOM.random(len(DAYS)) < 0.04)


def delayed(water, keep):
    return lfilter([1 - keep], [1, -keep], water - water.mean()) + water.mean()


def drafted(folder, rain, air, runoff=None, area=100.0, latitude=30, ice=0):
    """The manifest that `init` writes for these files. Runoff is in mm/d."""
    weather = pd.DataFrame({"precipitation (mm)": rain, "temperature (degC)": air}, DAYS).round(2).to_csv()
    (folder / "weather.csv").write_text(f"Elevation: 2000\nLatitude: {latitude}\n{weather}", encoding="utf-8")
    bands = {"elevation_m": [1800, 2200], "area_km2": area / 2, "glacier_km2": ice * area / 2}
    pd.DataFrame(bands).to_csv(folder / "bands.csv", index=False)
    if runoff is not None:
        pd.DataFrame({"discharge (m3/s)": runoff * area / 86.4}, DAYS).dropna().round(2).to_csv(folder / "flow.csv")
    return hydrofw.init([folder], folder / "basin.toml").path


BASINS = {
    "equator": {"rain": 22 * SHOWERS, "air": 26 + NOISE / 3, "runoff": delayed(19 * SHOWERS, 0.8), "latitude": 0},
    "huge": {"rain": 3 * SHOWERS, "air": 8 + 10 * SUMMER + NOISE, "runoff": delayed(1.4 * SHOWERS, 0.97), "area": 2e5},
    "all ice": {
        "rain": 4 * SHOWERS,
        "air": (air := -4 + 8 * SUMMER + NOISE),
        "runoff": delayed(5.5 * air.clip(0), 0.6),
        "ice": 1,
    },
    "frozen": {"rain": SHOWERS / 2, "air": -30 + 8 * SUMMER + NOISE, "runoff": 0 * SHOWERS, "ice": 1},
    "desert": {"rain": STORMS, "air": 26 + 9 * SUMMER + NOISE, "runoff": delayed(0.3 * (STORMS - 10).clip(0), 0.3)},
}


@pytest.mark.parametrize("name", BASINS)
def test_sound_records_pass_whole(tmp_path, name):
    found = hydrofw.check(drafted(tmp_path, **BASINS[name]), tmp_path / "out", only=["gdm"])
    assert not found.problems
    assert [each for each in found.warnings if "CONFIRM" not in each and "runoff ratio" not in each] == []


@pytest.mark.parametrize("name", ["equator", "huge", "all ice", "frozen"])
def test_the_fitted_flow_has_the_records_volume(tmp_path, name):
    manifest, basin = drafted(tmp_path, **BASINS[name]), BASINS[name]
    run = hydrofw.run(manifest, tmp_path / "out", ["gdm"], {"calibration.evaluations": 800}, report=False)
    simulated = run.discharge(run.gauges[0])["gdm"].mean() * 86.4 / basin.get("area", 100)
    assert simulated == pytest.approx(basin["runoff"].mean(), rel=0.15, abs=0.01)


def test_a_dry_river_keeps_the_flood_of_a_storm_that_the_weather_missed(tmp_path):
    desert, day = BASINS["desert"], np.flatnonzero(np.convolve(STORMS, np.ones(40))[1000:] == 0)[0] + 1000
    runoff = np.where(np.arange(len(DAYS)) == day, 3, desert["runoff"])
    found = hydrofw.check(drafted(tmp_path, **desert | {"runoff": runoff}), tmp_path / "out", only=["gdm"])
    assert not any(each.startswith("Left out") for each in found.warnings)


def test_years_without_any_rain_are_named(tmp_path):
    found = hydrofw.check(drafted(tmp_path, 0 * SHOWERS, 20 + 6 * SUMMER + NOISE), tmp_path / "out", only=["gdm"])
    assert not found.problems and "Precipitation at the basin is zero on every day" in " ".join(found.warnings)


@pytest.mark.parametrize(
    ("gauged", "expected"),
    [
        (None, {"calibration": ["2002-01-01", "2008-12-31"]}),
        (DAYS[1500:1860:30], {"calibration": ["2002-01-01", "2008-12-31"]}),
        (DAYS[10:370:30], {"calibration": ["2001-01-11", "2008-12-31"]}),
        (DAYS[DAYS.year == 2005], {"calibration": ["2002-01-01", "2005-08-31"], "test": ["2005-09-01", "2008-12-31"]}),
    ],
    ids=["no record", "gaugings", "early gaugings", "one year"],
)
def test_a_short_record_is_drafted_with_all_the_weather(tmp_path, gauged, expected):
    runoff = None if gauged is None else np.where(DAYS.isin(gauged), BASINS["huge"]["runoff"], np.nan)
    manifest = tomllib.loads(drafted(tmp_path, **BASINS["huge"] | {"runoff": runoff}).read_text(encoding="utf-8"))
    assert {name: list(map(str, ends)) for name, ends in manifest["periods"].items()} == expected
