import importlib
import json
import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import jsonschema
import netCDF4
import numpy as np
import pyproj
import pytest
import xarray as xr

import hydrofw
from hydrofw import InputError
from hydrofw.bmi import HydrofwBmi
from hydrofw.examples.demo import write_demo
from hydrofw.examples.real_basins import packaged
from hydrofw.manifest.document import parse
from hydrofw.manifest.reading import parse_manifest
from hydrofw.manifest.schema import manifest_schema
from hydrofw.registry import discover
from hydrofw.runs.reopening import reopen
from project import RESERVOIR, Project

ROOT = Path(__file__).parents[2]
CHOSEN_MODELS = """
[models]
gdm.use = "gdm"
btop.use = "btop"
lstm.use = "lstm"

[combiners]
hybrid = { use = "residual", base = "gdm", learner = { use = "lstm" } }
ensemble = { use = "average", members = ["hybrid", "btop", "lstm"] }
"""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("interfaces") / "demo"
    settings = {"calibration": {"optimiser": "dds", "evaluations": 32}, "periods.test": ["2015-01-01", "2015-12-31"]}
    settings["models"] = {"gdm": {"use": "gdm"}, "btop": {"use": "btop"}}
    return hydrofw.run(write_demo(folder), folder / "run", overrides=settings, report=False)


def started(demo, tmp_path, **settings):
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in {"run": str(demo.folder), **settings}.items())
    (tmp_path / "bmi.toml").write_text("".join(lines), encoding="utf-8")
    model = HydrofwBmi()
    model.initialize(str(tmp_path / "bmi.toml"))
    return model


@pytest.mark.parametrize("name", ["gdm", "btop"])
def test_stepping_through_the_bmi_gives_the_discharge_of_the_run(demo, tmp_path, name):
    model = started(demo, tmp_path, model=name)
    expected = np.column_stack([demo.discharge(gauge)[name] for gauge in model.get_node_names("discharge")])
    assert model.get_time_units() == "days since 2011-01-01" and model.get_end_time() == len(expected)
    current = model.get_value_ptr("discharge")
    for day in (*range(1, 5), *range(255, 290), len(expected)):  # the glacier's year ends in between
        model.update() if day == model.get_current_time() + 1 else model.update_until(day)
        np.testing.assert_allclose(current, expected[day - 1], rtol=1e-8)
    assert model.get_value("swe", np.empty(1)) == pytest.approx(demo.table(f"models/{name}/series.csv")["swe"].iloc[-1])
    with pytest.raises(InputError, match="whole number of days"):
        model.update()


def test_weather_that_is_set_drives_the_model_also_beyond_the_run(demo, tmp_path):
    model = started(demo, tmp_path, model="gdm", start="2015-12-30", end="2016-01-03")
    _, data, models = reopen(demo.folder)
    given = {"precipitation": 30.0, "temperature": 12.0, "pet": 0.5}
    weather = {
        name: np.vstack([each.values[:-2], np.full((4, len(each.names)), given[name])])
        for name, each in data.forcing.variables.items()
    }
    forcing = data.forcing.with_values(data.forcing.days[0] + np.arange(len(weather["pet"])), weather)
    for expected in models["gdm"].model.predict(hydrofw.Inputs(data.basin, forcing)).discharge[-4:]:
        for name, value in given.items():
            model.set_value(name, np.full(model.get_grid_size(model.get_var_grid(name)), value))
        model.update()
        np.testing.assert_allclose(model.get_value("discharge", np.empty(2)), expected, rtol=1e-9)
    with pytest.raises(InputError, match="no precipitation for 2016-01-03"):
        model.update()
    model.set_value_at_indices("precipitation", np.array([0, 1]), np.array([1, -9999]))
    with pytest.raises(InputError, match="-9999"):
        model.update()


def test_the_bmi_describes_its_variables(demo, tmp_path):
    model = started(demo, tmp_path, model="gdm")
    names = model.get_input_var_names() + model.get_output_var_names()
    assert len(set(names)) == model.get_input_item_count() + model.get_output_item_count()
    for name in names:
        size = model.get_grid_size(model.get_var_grid(name))
        assert model.get_var_nbytes(name) == size * np.dtype(model.get_var_type(name)).itemsize
        assert len(model.get_node_names(name)) == size
    assert [model.get_var_units(name) for name in ("discharge", "pet", "swe")] == ["m3 s-1", "mm d-1", "mm"]
    with pytest.raises(InputError, match="not an input"):
        model.set_value("discharge", np.zeros(2))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "use one of: gdm, btop"),
        ({"model": "gdm", "start": "2010-06-01"}, "from 2011-01-01"),
        ({"modle": "gdm"}, "did you mean 'model'"),
    ],
)
def test_a_bmi_configuration_that_cannot_work_is_refused(demo, tmp_path, settings, words):
    with pytest.raises(InputError, match=words):
        started(demo, tmp_path, **settings)


def test_the_bmi_places_the_gauges_on_the_map_and_numbers_the_weather_sources(demo, tmp_path):
    model = started(demo, tmp_path, model="gdm")
    gauges, stations = model.get_var_grid("discharge"), model.get_var_grid("temperature")
    x, y = np.transpose([(gauge.x, gauge.y) for gauge in demo.basin.gauges])
    expected = pyproj.Transformer.from_crs(demo.basin.grid.crs, 4326, always_xy=True).transform(x, y)
    found = model.get_grid_x(gauges, np.empty(2)), model.get_grid_y(gauges, np.empty(2))
    np.testing.assert_allclose(found, expected, atol=0.005)
    assert model.get_grid_rank(stations) == 1 and model.get_grid_x(stations, np.empty(2)).tolist() == [0, 1]


@pytest.fixture(scope="module")
def kinds(demo, tmp_path_factory):
    """Runs of a DEM basin and a band basin, each with forecasts and without. The last has no longitude."""
    project, settings = (
        Project(tmp_path_factory.mktemp("kinds")),
        {"calibration": {"optimiser": "dds", "evaluations": 32}},
    )
    manifest = write_demo(project.folder / "demo")
    return {
        "DEM, forecasts": demo,
        "DEM": hydrofw.run(manifest, project.folder / "dem", ["gdm"], settings | {"forecast": None}, report=False),
        "bands, forecasts": project.run(settings | {"forecast.leads": [1, 2], "basin.longitude": 8.4}, "ahead"),
        "bands": project.run(settings),
    }


def require(module):
    """A checker of the extra `conformance`, which CI must have."""
    return importlib.import_module(module) if os.environ.get("CI") else pytest.importorskip(module)


@pytest.mark.parametrize("kind", ["DEM", "bands"])
def test_bmi_tester_passes(kinds, tmp_path, kind):
    package = Path(require("bmi_tester").__file__).parent
    (tmp_path / "bmi.toml").write_text(f"run = {json.dumps(str(kinds[kind].folder))}", encoding="utf-8")
    command = [sys.executable, "-m", "bmi_tester", "hydrofw.bmi:HydrofwBmi", "--root-dir=.", "--config-file=bmi.toml"]
    # The tester runs pytest, which must take up its settings and not this project's.
    options = shlex.join(["-c", os.devnull, f"--confcutdir={package}", "-p", "no:cacheprovider"])
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTEST_ADDOPTS": options}, capture_output=True)
    assert done.returncode == 0 and b"All tests passed" in done.stdout + done.stderr, done.stdout.decode()


@pytest.mark.parametrize("kind", ["DEM, forecasts", "DEM", "bands, forecasts", "bands"])
def test_a_cf_checker_passes_the_export(kinds, cli, tmp_path, kind):
    suite = require("compliance_checker.suite").CheckSuite()
    suite.checkers = {"cf:1.8": require("compliance_checker.cf.cf").CF1_8Check}
    assert cli("export", kinds[kind].folder, tmp_path / "run.nc")[0] == 0
    with netCDF4.Dataset(tmp_path / "run.nc") as file:
        assert ("forecast" in file.variables) == ("forecasts" in kind)
        assert hasattr(file, "featureType") == ("longitude" in file.variables) == (kind != "bands")
        results, crashes = suite.run_all(file, ["cf:1.8"])["cf:1.8"]
    assert results and not crashes
    assert [(each.name, each.msgs) for each in results if each.value[0] != each.value[1]] == []


def test_a_band_basin_lies_at_its_centre(kinds):
    dataset = kinds["bands, forecasts"].to_xarray()
    assert (dataset["latitude"].item(), dataset["longitude"].item()) == (46, 8.4)


def test_the_bmi_runs_a_strangers_plugin_only_with_consent(project, tmp_path, monkeypatch):
    run = project.run(project.plugin(RESERVOIR) | {"models.gdm.use": "reservoir", "calibration.evaluations": 100})
    monkeypatch.setenv("HYDROFW_CACHE", str(tmp_path / "another user"))
    with pytest.raises(InputError, match="would run the code in"):
        started(run, tmp_path)
    model = started(run, tmp_path, trust_plugins=True)
    model.update()
    assert model.get_value_ptr("discharge")[0] == pytest.approx(run.discharge("outlet")["gdm"].iloc[0])


def test_a_run_is_exported_as_cf_netcdf(demo, cli, tmp_path):
    assert cli("export", demo.folder, tmp_path / "run.nc")[0] == 0
    with xr.open_dataset(tmp_path / "run.nc") as stored:
        for dataset in (stored, demo.to_xarray()):
            lower = dataset.sel(gauge="lower")
            np.testing.assert_array_equal(lower["discharge"].sel(model="btop"), demo.discharge("lower")["btop"])
            np.testing.assert_array_equal(dataset["observed"].sel(gauge="upper"), demo.discharge("upper")["observed"])
            row = demo.forecasts("lower").query("model == 'gdm' and lead == 3").iloc[100]
            assert lower["forecast"].sel(model="gdm", lead=3, time=row["issue_date"]) == row["discharge"]
            assert float(lower["latitude"]) == pytest.approx(46.45, abs=0.02)
        assert stored["time_bounds"][0].dt.strftime("%F").values.tolist() == ["2011-01-01", "2011-01-02"]
    assert demo.to_xarray()["forecast"].dims == ("model", "lead", "gauge", "time")
    with netCDF4.Dataset(tmp_path / "run.nc") as file:
        assert (file.Conventions, file.featureType, file["discharge"].units) == ("CF-1.8", "timeSeries", "m3 s-1")
        assert file["time"].bounds == "time_bounds"
    assert "it exists" in cli("export", demo.folder, tmp_path / "run.nc")[1]


def test_an_export_under_a_path_that_is_not_ascii_holds_the_same(demo, cli, tmp_path):
    for name in ("plain.nc", "José.nc"):
        assert cli("export", demo.folder, tmp_path / name)[0] == 0
    copy = (tmp_path / "José.nc").rename(tmp_path / "copy.nc")
    xr.testing.assert_identical(xr.load_dataset(copy), xr.load_dataset(tmp_path / "plain.nc"))


@pytest.fixture(scope="module")
def runs(river, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    changes = {
        "a/run": {},
        "b/run": {"calibration.objectives": ["kge"]},
        "south": {"gauges.outlet.discharge.column": "south"},
        "short": {"periods.test": ["2003-01-01", "2003-06-30"]},
    }
    return {name: hydrofw.run(river, folder / name, (), each, report=False) for name, each in changes.items()}


def test_compare_sets_scores_and_settings_side_by_side(runs, cli):
    folders = runs["a/run"].folder, runs["b/run"].folder
    found = hydrofw.compare(folders, "kge")
    scores = [
        runs[name].scores.query("model == 'tank' and period == 'test' and metric == 'kge'") for name in found.scores
    ]
    assert found.scores.loc["outlet", "tank", 0].tolist() == [each["value"].item() for each in scores]
    assert found.differences.to_dict("index") == {"calibration.objectives": {"a/run": "", "b/run": '["kge"]'}}
    assert found.parameters.loc["tank", "gain"]["b/run"] == runs["b/run"].parameters("tank")["value"]["gain"]
    assert not found.warnings
    status, said = cli("compare", *folders, "--metric", "kge", "--parameters")
    assert status == 0 and "outlet tank " + " ".join(f"{each['value'].item():.3f}" for each in scores) in said


@pytest.mark.parametrize(
    ("other", "options", "status", "words"),
    [
        ("south", [], 0, "observations at outlet differ"),
        ("short", [], 0, "test periods differ"),
        ("a/run", [], 2, "two or more different"),
        ("south", ["--metric", "nes"], 2, "did you mean 'nse'"),
        ("south", ["--period", "validation"], 2, "not all of the runs"),
    ],
)
def test_compare_says_what_cannot_be_compared(runs, cli, other, options, status, words):
    found, said = cli("compare", runs["a/run"].folder, runs[other].folder, *options)
    assert found == status and words in said


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(json.dumps(manifest_schema(discover())))
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def as_an_editor_sees(document):
    return json.loads(json.dumps(document, default=str))


def test_the_example_manifests_fit_the_schema(validator, demo):
    camels = (ROOT / "examples" / "camels-ch.toml").read_text(encoding="utf-8")
    for text in (demo.record["manifest"]["text"], packaged("gletsch.toml"), packaged("sitter.toml"), camels):
        validator.validate(as_an_editor_sees(tomllib.loads(text)))


def test_the_manifests_of_the_real_basins_fit_the_schema(validator, data):
    manifests = list((data.parent / "manifests").glob("*.toml"))
    assert manifests
    for path in manifests:
        validator.validate(as_an_editor_sees(tomllib.loads(path.read_text(encoding="utf-8"))))


@pytest.mark.parametrize(
    ("setting", "valid"),
    [
        ("calibration.gdm.optimiser = de", True),
        ('calibration.objectives = [{ use = "kge", weight = 1 }, { use = "pbias", limit = 5 }]', True),
        ("models.lstm = ridge", True),
        ("combiners.ensemble.weights = [1, 2, 3]", True),
        ("sead = 1", False),
        ("seed = -1", False),
        ("calibration.evaluation = 5", False),
        ("calibration.gdm.evaluation = 5", False),
        ("calibration.optimiser = scua", False),
        ("calibration.optimiser.radius = 0.1", False),
        ('calibration.objectives = [{ use = "nse", wieght = 1 }]', False),
        ('calibration.objectives = ["nes"]', False),
        ("models.gdm.structure = publishd", False),
        ("models.gdm.use = gdn", False),
        ("models.gdm.parameters.lapse_rate = [1, 2, 3]", False),
        ("combiners.hybrid = residual", False),
        ("combiners.hybrid.learner.unit = 8", False),
        ("forcing.stations.0.precipitation.colum = x", False),
        ("periods.test = [2011-01-01]", False),
        ("forecast.leads = [1, 31]", False),
    ],
)
def test_the_schema_and_the_reader_agree(validator, setting, valid):
    text, overrides = (
        packaged("gletsch.toml") + packaged("models.toml") + CHOSEN_MODELS,
        dict([setting.split(" = ", 1)]),
    )
    assert validator.is_valid(as_an_editor_sees(parse(text, overrides, Path()))) == valid
    if valid:
        parse_manifest(text, Path("gletsch.toml"), overrides, ())
    else:
        with pytest.raises(InputError):
            parse_manifest(text, Path("gletsch.toml"), overrides, ())


def test_the_schema_takes_in_a_local_plugin(river, cli, validator):
    document = as_an_editor_sees(tomllib.loads(river.read_text(encoding="utf-8")))
    assert not validator.is_valid(document)
    jsonschema.validate(document, json.loads(cli("schema", "--plugin", river.with_name("tank.py"))[1]))
