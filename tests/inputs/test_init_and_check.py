"""From a folder of files to a manifest that runs."""

import tomllib

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from hydrofw.drafting.draft import init
from hydrofw.runs.inspection import check
from hydrofw.testing import bands, seasons


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Synthetic files, saved in the ways of three different offices."""
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "Val d'Été").mkdir()
    forcing = seasons(bands(), years=4)
    rain, warmth, pet = (each.values[:, 0].round(2) for each in forcing.variables.values())
    days = pd.DatetimeIndex(forcing.days, name="Datum")
    weather = pd.DataFrame({"Niederschlag [mm]": rain, "Tmin": warmth - 3, "Tmax": warmth + 3}, days)
    text = weather.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y", float_format="%.2f", lineterminator="\n")
    (folder / "station.csv").write_text(f"Höhe: 1800 m\n\n{text}", encoding="cp1252")
    pd.DataFrame({"Q (l/s)": (300 + 1300 * pet + 40 * rain).round()}, days).to_csv(folder / "flow.txt", sep="\t")
    (folder / "bands.csv").write_text("elevation_m,area_km2\n1500,40\n2500,46.4", encoding="utf-8")
    return folder


def completed(folder, **answers):
    draft = init([folder])
    text = draft.text
    for key, value in {"latitude": 46, **answers}.items():
        text = text.replace(f'{key} = "?"', f"{key} = {value}")
    draft.path.write_text(text, encoding="utf-8")
    return draft.path


def test_a_draft_marks_its_guesses_and_runs_once_completed(folder, cli):
    assert cli("init", folder)[0] == 0
    text = (folder.parent / "manifest.toml").read_text(encoding="utf-8")
    manifest = tomllib.loads(text)
    assert manifest["forcing"]["stations"][0]["elevation_m"] == 1800
    assert [gauge["discharge"]["unit"] for gauge in manifest["gauges"].values()] == ["L/s"]
    marked = [line.split()[0] for line in text.splitlines() if " # CONFIRM" in line]
    assert marked == ["latitude", "temperature_min", "temperature_max"]
    status, printed = cli("check", "manifest.toml")
    assert status == 2 and "basin.latitude" in printed
    (folder.parent / "manifest.toml").write_text(text.replace('"?"', "46"), encoding="utf-8")
    assert cli("init", folder)[0] == 2
    status, printed = cli("check", "manifest.toml")
    assert status == 0 and "runoff ratio of 0.5" in printed and "54% of the basin lies above" in printed
    assert "Days with data" in (folder.parent / "runs/manifest/check.html").read_text(encoding="utf-8")


def test_one_problem_hides_no_other(folder):
    manifest = completed(folder)
    text = manifest.read_text(encoding="utf-8")
    manifest.write_text(text.replace('"degC"', '"K"').replace('"Q (l/s)"', '"Q (l/d)"'), encoding="utf-8")
    (folder / "bands.csv").write_text("elevation_m,size\n1500,40", encoding="utf-8")
    problems = "\n".join(check(manifest).problems)
    assert all(words in problems for words in ("no column 'area_km2'", "did you mean 'Q (l/s)'", "not kelvin"))
    assert problems.count("\n") == 2


def test_gaps_flat_lines_and_spikes_are_pointed_out(folder):
    flow = pd.read_csv(folder / "flow.txt", sep="\t", index_col=0)
    flow.loc["2002-03-01":"2002-04-15"], flow.loc["2003-07-07"], flow.loc["2004-05-01":"2004-05-10"] = (
        777,
        90_000,
        -9999,
    )
    flow.to_csv(folder / "flow.txt", sep="\t")
    found = check(completed(folder), overrides={"name": "<script>alert(1)</script>"})
    flat, spike, _ = found.warnings
    assert not found.problems
    assert "46 days (2002-03-01 to 2002-04-15)" in flat and "on 2003-07-07: 90 m³/s" in spike
    assert any("missing on 10 days (2004-05-01 to 2004-05-10)" in fact for fact in found.facts)
    assert "<script>" not in found.page.read_text(encoding="utf-8")


def test_a_draft_from_grids(folder):
    (folder / "station.csv").unlink()
    times, random = pd.date_range("2001-01-01", "2004-12-31"), np.random.default_rng(0)
    for name, unit, mean in (("pr", "kg m-2 s-1", 5e-5), ("tas", "K", 275)):
        values = mean * random.uniform(0.97, 1.03, (len(times), 2, 2))
        axes = {"time": times, "lat": [46, 46.5], "lon": [8, 8.5]}
        xr.DataArray(values, axes, name=name, attrs={"units": unit}).to_netcdf(folder / f"{name}.nc")
    found = check(completed(folder, location="[8, 46]"))
    assert not found.problems and any("runoff ratio of 0.5" in fact for fact in found.facts)


def test_files_that_say_nothing_are_refused(tmp_path, cli):
    (tmp_path / "letter.txt").write_text("Dear colleague", encoding="utf-8")
    for path, words in ((tmp_path, "found no DEM"), (tmp_path / "absent", "no such file")):
        status, printed = cli("init", path, "--out", tmp_path / "manifest.toml")
        assert status == 2 and words in printed


def test_real_folders_are_understood(data, tmp_path):
    gletsch, rofental = (tomllib.loads(init([data / name], tmp_path / name).text) for name in ("gletsch", "rofental"))
    maps = {key: path.rpartition("/")[2] for key, path in gletsch["basin"].items()}
    assert list(maps.values()) == [
        "dem.tif", "outline.shp", "sgi_2016.shp", "sgi_2016_debriscover.shp", "ice_thickness.tif"
    ]  # fmt: skip
    assert "?" not in str(gletsch)
    station = rofental["forcing"]["stations"][0]
    assert (station["x"], station["elevation_m"], station["temperature"]["unit"]) == (636823, 2805, "K")
    assert rofental["basin"]["crs"] == "?"
