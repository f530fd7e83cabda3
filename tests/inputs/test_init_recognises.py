"""What `init` makes of headings, values and maps. The files are synthetic, except where a test asks for `data`."""

import re
import tomllib

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st

from hydrofw import InputError, check, init
from hydrofw.drafting.metadata import site_in_text
from hydrofw.drafting.vocabulary import unit_in, variable_of
from hydrofw.drafting.writing import Entry, Heading, render

DAYS = pd.date_range("2001-01-01", "2004-12-31", name="date")
_random = np.random.default_rng(0)
_summer = -np.cos(2 * np.pi * DAYS.day_of_year.to_numpy() / 365)
RAIN = (_random.exponential(8, len(DAYS)) * (_random.random(len(DAYS)) < 0.5)).round(1)  # 4 mm/d
WARMTH = (5 + 10 * _summer + _random.normal(0, 2, len(DAYS))).round(1)
RUNOFF = (2.4 + 1.5 * _summer + 0.01 * RAIN).round(3)  # mm/d, which is 10 times as many m³/s from the 864 km²


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "bands.csv").write_text("elevation_m,area_km2\n1500,400\n2500,464", encoding="utf-8")
    return tmp_path


def save(file, title="", days=DAYS, **columns):
    file.parent.mkdir(exist_ok=True)
    file.write_text(title + pd.DataFrame(columns, DAYS).loc[days].to_csv(lineterminator="\n"), encoding="utf-8")


def drafted(folder, out=None):
    draft = init([folder], (out or folder) / "manifest.toml", overwrite=True)
    return tomllib.loads(draft.text), draft


def choices(draft, key):
    """Those listed under the key's question mark."""
    [listed] = re.findall(rf'(?m)^{key} = "\?".*\n((?:#   .*\n)*)', draft.text)
    return [tomllib.loads(f"value = {line[1:]}")["value"] for line in listed.splitlines()]


def discharge(manifest):
    [gauge] = manifest["gauges"].values()
    return gauge["discharge"]


def problems(draft, **answers):
    """What `check` objects to once the question marks are answered."""
    text = draft.text
    for key, answer in ({"latitude": 46, "elevation_m": 2000} | answers).items():
        text = text.replace(f'{key} = "?"', f"{key} = {answer}")
    draft.path.write_text(text, encoding="utf-8")
    return list(check(draft.path).problems)


@pytest.mark.parametrize(
    ("variable", "headings"),
    [
        ("temperature", "T2|T2M|Tmean|TAVG|tas|TabsD|airTemp|Mean Temp (°C)|temperature_2m_mean|Температура"),
        ("temperature_min", "Tmin|tasmin|TN|Minimum daily air temperature|temperature_2m_min|MinTemp"),
        ("temperature_max", "TMAX|T2M_MAX|tx|Max Temp (°C)"),
        ("precipitation", "RRR|RR|Ptot|P_mm|PRCP|PRECTOTCORR|precipitation_sum (mm)|Précipitations|rain and snow"),
        ("discharge", "Qls|qmean(mm/d)|Qobs|Q_m3s|streamflow|Débit|Caudal (m3/s)|1_00060_00003"),
        ("pet", "PET|ET0|ETP|pet_sim(mm/day)|potential_evaporation_sum"),
        ("other", "SWE|snow_depth|Snowfall|NDSI1|P (hPa)|Q (W/m2)|Qmax|water_temp|dew point|precipitation_hours"),
        (None, "value|Obs|column 2|Tromsø|Rainier|Quebec|Prague"),
    ],
)
def test_headings_name_their_variable(variable, headings):
    assert {each: variable_of(each) for each in headings.split("|")} == dict.fromkeys(headings.split("|"), variable)


@pytest.mark.parametrize(
    ("heading", "unit"),
    [
        *(("Qls", "L/s"), ("qmean(mm/d)", "mm/d"), ("Qmm", "mm"), ("flow_m3_s", "m3/s"), ("q_cfs", "ft3/s")),
        *(("Qm3s", "m3/s"), ("Q [l/s]", "L/s"), ("Q_in", None), ("Qm", None), ("qobs", None)),
    ],
)
def test_headings_name_their_unit(heading, unit):
    assert unit_in([heading], "discharge") == unit


@pytest.mark.parametrize(
    ("text", "site"),
    [
        ("Lat: 31.02 S\nLongitude = 70.6°W\nHöhe: 1380 m", {"lat": -31.02, "lon": -70.6, "elevation_m": 1380}),
        ("latitude longitude zone\n42.1 77.1 GMT", {"lat": 42.1, "lon": 77.1}),
        ("Drainage area (km2): 569\nAltitude (m ASL): -999", {"area_km2": 569}),
        ("Elevation (ft): 5000\nAltitude: 1,380\nLatitude: 28° 02' N\nArea (sq mi): 12\nLatest: 2004", {}),
    ],
)
def test_a_site_is_taken_only_from_what_is_plainly_stated(text, site):
    assert {key: entry.value for key, entry in site_in_text(text).items()} == site


@given(st.text(st.characters(exclude_categories=["Cs"])))
def test_any_text_survives_as_a_value_and_stays_within_a_comment(tmp_path_factory, text):
    lines = [Heading("gauges", "a b"), Entry("column", {"name": text}, text, [text]), text]
    assert tomllib.loads(render(lines, tmp_path_factory.getbasetemp())) == {
        "gauges": {"a b": {"column": {"name": text}}}
    }


@pytest.mark.parametrize(("factor", "unit"), [(10_000, "L/s"), (353.1, "ft3/s")])
def test_the_water_balance_tells_the_unit_of_flow(folder, factor, unit):
    save(folder / "all.csv", Ptot=RAIN, T2=WARMTH + 273.15, Q=factor * RUNOFF)
    manifest, draft = drafted(folder)
    [station] = manifest["forcing"]["stations"]
    assert discharge(manifest)["unit"] == unit
    assert station["precipitation"] == {"column": "Ptot", "unit": "mm"}
    assert station["temperature"] == {"column": "T2", "unit": "K"}
    assert not problems(draft)


def test_units_that_both_fit_are_left_to_the_user(folder):
    save(folder / "all.csv", P=RAIN, T=WARMTH, Q=RUNOFF)  # As m³/s it is a runoff ratio of 0.06.
    manifest, draft = drafted(folder)
    assert discharge(manifest)["unit"] == "?" and "the values fit m3/s or mm/d\n" in draft.text


@pytest.mark.parametrize(
    ("rain", "warmth", "units"),
    [(RAIN * 10, WARMTH * 10, ("0.1 mm", "0.1 degC")), (RAIN / 86400, WARMTH * 1.8 + 32, ("kg m-2 s-1", "degF"))],
)
def test_the_size_of_weather_tells_its_units(folder, rain, warmth, units):
    save(folder / "weather.csv", rain=rain, temp=warmth)
    [station] = drafted(folder)[0]["forcing"]["stations"]
    assert (station["precipitation"]["unit"], station["temperature"]["unit"]) == units


@pytest.mark.parametrize(
    ("name", "title", "heading"),
    [("a.csv", "", "SWE"), ("snow.csv", "", "value"), ("a.csv", "Snow water equivalent, Flow Creek\n", "value")],
)
def test_snow_is_not_discharge(folder, name, title, heading):
    save(folder / "weather.csv", P=RAIN, T=WARMTH)
    save(folder / name, title, **{heading: 100 * RUNOFF})
    manifest, draft = drafted(folder)
    assert manifest["gauges"] == {"outlet": {}} and [each.split(":")[0] for each in draft.unused] == [name]


def test_columns_that_nothing_names_are_offered_likeliest_first(folder):
    save(folder / "site.csv", A=WARMTH, B=10 * RUNOFF, C=RAIN, number=445)
    _, draft = drafted(folder)
    offered = {key: choices(draft, key) for key in ("temperature", "discharge", "precipitation")}
    assert [each[0]["column"] for each in offered.values()] == ["A", "B", "C"]
    assert {len(each) for each in offered.values()} == {3}


def test_rival_columns_are_listed_and_lesser_ones_passed_over(folder):
    flows = {"Qsim": 9 * RUNOFF, "Q (mm/d)": RUNOFF, "Q (m3/s)": 10 * RUNOFF}
    save(folder / "all.csv", P=850 + WARMTH, rain=RAIN / 2, precip=RAIN, T_valley=WARMTH, T_pass=WARMTH - 6, **flows)
    manifest, draft = drafted(folder)
    assert discharge(manifest)["column"] == "Q (m3/s)"
    assert manifest["forcing"]["stations"][0]["precipitation"]["column"] == "precip"
    assert [each["column"] for each in choices(draft, "temperature")] == ["T_valley", "T_pass"]


def test_bands_take_one_of_several_gauges(folder):
    for name in ("upper", "lower"):
        save(folder / f"{name}.csv", Qls=1e4 * RUNOFF)
    assert [each["file"] for each in choices(drafted(folder)[1], "discharge")] == ["lower.csv", "upper.csv"]


def test_files_split_by_year_or_by_variable_are_joined(folder):
    for year in range(2001, 2005):
        save(folder / f"flow_{year}.csv", days=DAYS[DAYS.year == year], Qls=1e4 * RUNOFF)
    for name, values in (("rain", RAIN), ("tmax", WARMTH + 3), ("tmin", WARMTH - 3)):
        save(folder / f"{name}.csv", value=values)
    manifest, draft = drafted(folder)
    [station] = manifest["forcing"]["stations"]
    assert discharge(manifest)["file"] == "flow_????.csv" and station["temperature_min"]["file"] == "tmin.csv"
    assert str(manifest["periods"]["test"][1]) == "2004-12-31" and not draft.unused and not problems(draft)


def test_a_second_date_and_a_date_in_the_last_column(folder):
    title = "latitude,longitude,elevation,utc_offset_seconds,timezone\n42.1,77.1,2700.0,0,GMT\n\n"
    weather = {"temperature_2m_mean (°C)": WARMTH, "precipitation_sum (mm)": RAIN}
    save(folder / "a.csv", title, **weather, **{"sunrise (iso8601)": DAYS.strftime("%Y-%m-%dT01:49")})
    (folder / "a.csv").write_bytes((folder / "a.csv").read_bytes().replace(b"date,", b"time,"))
    pd.DataFrame({"T2": WARMTH + 273.15, "RRR": RAIN, "TIMESTAMP": DAYS}).to_csv(folder / "b.csv", index=False)
    manifest, draft = drafted(folder)
    first, second = manifest["forcing"]["stations"]
    assert (manifest["basin"]["latitude"], first["elevation_m"]) == (42.1, 2700)
    assert (second["temperature"]["unit"], second["precipitation"]) == ("K", {"column": "RRR", "unit": "mm"})
    assert not problems(draft)


def test_a_grdc_export_gives_its_flow_area_and_latitude(folder):
    header = (
        "# Title:  GRDC STATION DATA FILE\n# missing values are indicated by -999.000\n# GRDC-No.:  1234567\n"
        "# Latitude (DD):  46.5\n# Longitude (DD):  8.3\n# Catchment area (km²):  864.0\n# Altitude (m ASL):  900.0\n"
        "# Data Set Content:  MEAN DAILY DISCHARGE (Q)\n# Unit of measure:  m³/s\n# DATA\nYYYY-MM-DD;hh:mm; Value\n"
    )
    rows = "".join(f"{day:%Y-%m-%d};--:--;  {10 * depth:.3f}\n" for day, depth in zip(DAYS, RUNOFF, strict=True))
    (folder / "1234567.txt").write_text(header + rows, encoding="cp1252")
    save(folder / "weather.csv", P=RAIN, T=WARMTH)
    manifest, draft = drafted(folder)
    flow = {"file": "1234567.txt", "column": "Value", "unit": "m3/s"}
    assert manifest["gauges"] == {"1234567": {"area_km2": 864, "discharge": flow}}
    assert manifest["basin"] == {"bands": "bands.csv", "latitude": 46.5, "longitude": 8.3} and not problems(draft)


def test_a_hypsometric_curve_asks_for_the_area(folder):
    (folder / "bands.csv").write_text("area_fraction,elevation_m\n0,1000\n0.5,2000\n1,3000", encoding="utf-8")
    save(folder / "all.csv", P=RAIN, T=WARMTH, **{"qmean(mm/d)": RUNOFF})
    manifest, draft = drafted(folder)
    assert manifest["basin"]["bands"] == "bands.csv" and manifest["gauges"]["all"]["area_km2"] == "?"
    assert not problems(draft, area_km2=864)


def save_grid(file, name, values, **attributes):
    axes = {"time": DAYS.to_numpy(), "lat": [46, 46.5], "lon": [8, 8.5]}
    xr.DataArray(values[:, None, None] * np.ones((2, 2)), axes, name=name, attrs=attributes).to_netcdf(file)


def test_grid_variables_are_known_by_their_descriptions(folder):
    save_grid(folder / "1.nc", "v1", RAIN, long_name="daily sum of precipitation", units="mm d-1")
    save_grid(folder / "2.nc", "v2", WARMTH, standard_name="air_temperature", units="degC")
    save_grid(folder / "3.nc", "t", WARMTH, long_name="soil temperature", units="degC")
    manifest, draft = drafted(folder)
    assert [manifest["forcing"][key] for key in ("precipitation", "temperature")] == [
        {"variable": "v1"},
        {"variable": "v2"},
    ]
    assert not problems(draft, location=[8, 46])
    save_grid(folder / "4.nc", "pre", RAIN, units="mm")
    rivals = [{"variable": "v1", "files": "1.nc"}, {"variable": "pre", "files": "4.nc"}]
    assert choices(drafted(folder)[1], "precipitation") == rivals


def save_raster(file, values):
    place = {"crs": "EPSG:32632", "transform": Affine(100, 0, 5e5, 0, -100, 5e6)}
    with rasterio.open(file, "w", "GTiff", *values.shape, 1, dtype="float32", **place) as raster:
        raster.write(values.astype("float32"), 1)


@pytest.mark.parametrize(
    ("codes", "expected"), [([1, 2, 4, 8, 16, 32, 64, 128], "esri"), (range(1, 9), [7, 8, 1, 2, 3, 4, 5, 6])]
)
def test_flow_directions_get_the_coding_that_runs_downhill(tmp_path, codes, expected):
    """On a cone, with the codes given clockwise from east."""
    south, east = np.mgrid[-20:21, -20:21]
    save_raster(tmp_path / "dem.tif", 3000 - 20 * np.hypot(south, east))
    save_raster(tmp_path / "fdir.tif", np.array(codes)[np.round(np.arctan2(south, east) / (np.pi / 4)).astype(int)])
    save_raster(tmp_path / "facc.tif", np.ones(south.shape))
    assert drafted(tmp_path)[0]["basin"] == {"dem": "dem.tif", "flow_directions": "fdir.tif", "flow_codes": expected}
    save_raster(tmp_path / "srtm.tif", 3000 - 20 * np.hypot(south, east))
    assert choices(drafted(tmp_path)[1], "dem") == ["dem.tif", "srtm.tif"]


def test_nested_real_gauges_are_placed_by_their_outlines(data, tmp_path):
    manifest, draft = drafted(data / "sitter", tmp_path)
    assert manifest["basin"]["dem"].endswith("stgallen/dem.tif") and '"?"' not in draft.text
    assert manifest["basin"]["outline"].endswith("stgallen/outline.shp")
    official = {"appenzell": (2749040, 1244220, 74.4), "stgallen": (2742540, 1253230, 261.1)}  # FOEN
    for name, (x, y, area) in official.items():
        gauge = manifest["gauges"][name]
        assert np.hypot(gauge["x"] - x, gauge["y"] - y) < 100 and gauge["area_km2"] == pytest.approx(area, abs=0.1)


@pytest.mark.parametrize(
    ("name", "column", "stations", "answers"),
    [
        ("budhi-gandaki", "column 2", ["wfde5-north.csv", "wfde5-south.csv"], {"latitude": 28.5, "elevation_m": 3700}),
        ("rio-grande", "qobs", ["4511002.csv"], {"latitude": -31, "area_km2": 569, "unit": '"mm/d"'}),
        ("forecasts", "discharge_mm", ["quebec-observed.csv"], {"bands": '"bands.csv"'}),
    ],
)
def test_real_band_basins_need_only_their_question_marks(data, folder, name, column, stations, answers):
    manifest, draft = drafted(data / name, folder)
    assert discharge(manifest)["column"] == column
    assert [each["file"].rpartition("/")[2] for each in manifest["forcing"]["stations"]] == stations
    assert not problems(draft, **answers)


def test_real_files_of_many_basins_are_refused_with_the_reason(data, tmp_path):
    with pytest.raises(InputError, match=r"chile\.nc: it holds no grid of weather"):
        drafted(data / "basins", tmp_path)


def test_a_table_with_a_strange_ending_is_read_when_named(folder):
    save(folder / "gauge.q01", Qls=1e4 * RUNOFF)
    assert drafted(folder)[1].unused[0].startswith("gauge.q01: its ending is unknown")
    draft = init([folder, folder / "gauge.q01"], folder / "named.toml")
    assert discharge(tomllib.loads(draft.text))["file"] == "gauge.q01" and not draft.unused


def test_a_few_wet_days_are_not_taken_for_another_unit(folder):
    save(folder / "storm.csv", days=DAYS[:5], rain=RAIN + 50, temp=WARMTH)
    assert drafted(folder)[0]["forcing"]["stations"][0]["precipitation"]["unit"] == "mm"


def test_the_basins_name_does_not_sort_its_maps(tmp_path):
    (folder := tmp_path / "Glacier Creek basin").mkdir()
    for name in ("dem.tif", "geology.tif"):
        save_raster(folder / name, np.full((4, 4), 2000))
    assert drafted(folder)[0]["basin"] == {"dem": "dem.tif"}


def test_a_gauge_file_without_headings_is_known_by_its_title(folder):
    title = (
        "00398:GAUGE 1 (daily discharge)\nnodata -9999\nn 1 measurements per day [1, 1440]\n"
        "start 2001 01 01 00 00 (YYYY MM DD HH MM)\nend 2004 12 31 00 00 (YYYY MM DD HH MM)\n"
    )
    rows = "".join(f"{day:%Y %m %d} 00 00 {10 * depth:.3f}\n" for day, depth in zip(DAYS, RUNOFF, strict=True))
    (folder / "00398.txt").write_text(title + rows, encoding="utf-8")
    save(folder / "weather.csv", P=RAIN, T=WARMTH)
    manifest, draft = drafted(folder)
    assert discharge(manifest) == {"file": "00398.txt", "column": "column 6", "unit": "m3/s"} and not problems(draft)


def test_an_empty_column_is_no_gauge(folder):
    save(folder / "all.csv", P=RAIN, T=WARMTH, Qls="NA")
    assert drafted(folder)[0]["gauges"] == {"outlet": {}}
