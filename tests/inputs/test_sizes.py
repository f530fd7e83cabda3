"""Each limit of size is refused, before the work that it would cause."""

import zipfile

import numpy as np
import openpyxl
import pytest

import hydrofw
import landscapes
from hydrofw import InputError
from hydrofw.io import limits, read_table
from hydrofw.manifest.reading import read_manifest

STATION = {"file": "weather.csv", "elevation_m": 2000, "precipitation": {"column": "p", "unit": "mm"}}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"gauges": {f"g{at}": {} for at in range(501)}}, "501 gauges are over the limit of 500"),
        (
            {"gauges": {f"g{at}": {} for at in range(101)}, "periods.test": "[2005-01-01, 2101-12-31]"},
            "gauge-years are over the limit of 10,000",
        ),
        ({"forcing.stations": [STATION] * 1001}, "1,001 stations are over the limit of 1,000"),
    ],
    ids=["gauges", "gauge-years", "stations"],
)
def test_a_manifest_of_too_much_is_refused_unread(project, overrides, message):
    with pytest.raises(InputError, match=message):
        read_manifest(project.manifest, overrides)


def test_too_many_bands(project):
    (project.folder / "bands.csv").write_text("elevation_m,area_km2\n" + "2000,0.004\n" * 10_001, encoding="utf-8")
    with pytest.raises(InputError, match="10,001 bands are over the limit"):
        project.run()


@pytest.mark.parametrize("limit", ["FILES", "TABLES"])
def test_too_many_files_for_init(project, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match=f"{limit.lower()}.* over the limit of 2"):
        hydrofw.init([project.folder], project.folder / "draft.toml")


@pytest.mark.parametrize("limit", ["PIXELS_READ", "SHAPES"])
def test_too_large_a_map(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    dem = landscapes.raster(tmp_path / "dem.tif", *landscapes.grid())
    outline = landscapes.vectors(tmp_path / "outline.gpkg", np.array([landscapes.disc(x, 0, 2000) for x in (0, 900)]))
    with pytest.raises(InputError, match="over the limit of 1;"):
        landscapes.build(dem, outline=outline)


def test_a_small_workbook_that_would_fill_the_memory(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    for cell, message in (("CV200001", "20,000,100 cells in sheet"), ("XFD1", "limit")):
        book.active[cell] = 1
        book.save(tmp_path / "far.xlsx")
        with pytest.raises(InputError, match=message):
            read_table(tmp_path / "far.xlsx")
    monkeypatch.setattr(limits, "TABLE_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "far.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(10**6))
    with pytest.raises(InputError, match="unpacked bytes are over the limit"):
        read_table(tmp_path / "far.xlsx")
