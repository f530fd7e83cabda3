"""`hydrofw train`, on synthetic collections."""

import shutil

import numpy as np
import pandas as pd
import pytest
from attrs import evolve

import hydrofw
from hydrofw import Context, Example, InputError, to_depth
from hydrofw.batches.screening import signs_of_regulation
from hydrofw.batches.sites import ManifestSite, list_sites
from hydrofw.batches.stacks import stacked_sites
from hydrofw.manifest.document import as_toml
from hydrofw.manifest.training import read_plan
from hydrofw.training import scoring
from hydrofw.training.training import _roles
from hydrofw_rnn.regional import episodes, pretraining
from hydrofw_rnn.regional.model import Regional
from hydrofw_rnn.regional.pretraining import Recipe
from hydrofw_rnn.regional.weights import SHIPPED, Pretrained


def loaded(stack, folder):
    stack.to_netcdf(folder / "alps.nc")
    return [site.load() for site in stacked_sites(folder / "alps.nc")]


def test_a_stacked_basin_is_twenty_bands_with_the_ice_on_top(stack, tmp_path):
    stack["glacier_fraction"][0], stack["temperature"][0, :100] = 0.075, np.nan
    stack.attrs["weather"] = "ERA5-Land"
    first = loaded(stack, tmp_path)[0]
    assert first.basin.elevation[[0, 1, -1]] == pytest.approx([1475, 1425, 525])
    assert first.basin.glacier[:3] == pytest.approx([1, 0.5, 0])
    assert (str(first.forcing.days[0]), first.forcing.reanalysis) == ("2001-04-11", True)
    assert first.observed[:, 0] == pytest.approx(stack["discharge"][0, 100:].to_numpy() * 50 / 86.4)


def test_no_record_holds_a_day_of_the_test_period(stack, tmp_path):
    gauged = loaded(stack, tmp_path)[0]

    def dates(training):
        return training.inputs.forcing.days[np.isfinite(training.target[:, 0])].astype(str).tolist()

    found = {record: dates(gauged.with_record(record)) for record in scoring.RECORDS}
    assert [len(each) for each in found.values()] == [0, 12, 365, 730]
    assert found["twelve gaugings"][:2] == ["2003-01-16", "2003-02-15"]
    assert dates(gauged.outside_test())[-1] == str(gauged.outside_test().inputs.forcing.days[-1]) == "2003-12-31"
    early = evolve(gauged, test=hydrofw.Period(*gauged.forcing.days[[0, 364]].tolist()))
    assert dates(early.outside_test())[0] == "2002-01-01"


def test_the_screen_finds_a_weekly_dip_and_missing_water(stack, tmp_path):
    weekday = stack["time"].dt.dayofweek
    stack["discharge"][1] *= np.where(weekday == 6, 0.7, 1)
    stack["discharge"][2] *= np.where(weekday == 4, 0.7, 1)
    stack["discharge"][3] *= 0.3
    signs = [signs_of_regulation(each.outside_test())[0] for each in loaded(stack, tmp_path)]
    assert ["Sundays" in signs[1], "Fridays" in signs[2], "neither runs off" in signs[3]] == [True] * 3
    assert [signs[0], *signs[4:]] == [""] * 5


def test_a_training_keeps_each_basin_to_its_role(stack, manifest, cli):
    """Every basin that must not be learned from has a runoff ratio of its own, which would show in the result."""
    folder = manifest.parent
    andes = stack.isel(basin=[*range(8), 0, 1]).assign_coords(basin=[f"=a{at}" for at in range(10)])
    andes.assign(discharge=andes["discharge"] * 1.2).to_netcdf(folder / "andes.nc")
    stack["role"][0], stack["precipitation"][1, 5] = "judge", -9999
    stack["discharge"][0] *= 2
    stack["discharge"][2] *= 0.3
    stack["discharge"][3, 200:] = np.nan
    stack["discharge"][4:, -366:] *= 3
    stack.to_netcdf(folder / "alps.nc")
    status, printed = cli(
        "train", manifest, "--out", folder / "out", "--workers", 1, "--set", 'holdout.regions=["andes"]'
    )
    assert status == 0
    assert "alps b1 is skipped: precipitation is -9999 on 2001-01-06" in printed
    basins, scores = (pd.read_csv(folder / "out" / name) for name in ("basins.csv", "scores.csv"))
    assert basins["role"].tolist() == [
        "reserved",
        "skipped",
        "trained on",
        "skipped",
        *["trained on"] * 4,
        *["held out"] * 10,
    ]
    assert basins["basin"][basins["regulated"].notna()].tolist() == ["b2"]
    assert basins["basin"][8] == "'=a0"
    learned = np.load(folder / "out/weights.npz")
    assert learned["ratios"] == pytest.approx([0.8] * 4, abs=0.02)
    # The held-out rivers carry 1.2 times the simulation, and the interval reaches to twice it.
    assert learned["factors"][:, 0].tolist() == [0, 12, 365, 730]
    assert learned["factors"][:, 1] == pytest.approx([scoring.WIDENING_LIMITS[0]] * 4)
    truth = 1.2 * andes["discharge"][0, -366:].to_numpy()
    error = truth * (learned["ratios"].mean() / 0.96 - 1)
    assert scores["nse"][0] == pytest.approx(1 - np.mean(error**2) / truth.var(), abs=1e-3)
    assert "neither runs off" in (folder / "out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("count", "held_out"), [(3, 0), (20, 5), (74, 15), (400, 40)])
def test_by_default_enough_basins_are_held_out_to_set_the_intervals(manifest, count, held_out):
    sites = [ManifestSite(str(at), "alps", manifest, {}) for at in range(count)]
    assert [role for _, role in _roles(read_plan(manifest, {"holdout": ""}), sites)].count("held out") == held_out


def test_the_widening_makes_the_median_basin_cover_nine_days_in_ten():
    needed = [np.linspace(0, top, 101) for top in np.linspace(1, 3, 11)]
    scores = pd.DataFrame({"record": "none", "days": 0, "needed": needed})
    factors = scoring.widening(scores)["factor"]
    assert factors["none"] == pytest.approx(1.8)
    assert np.array(scoring.coverage(scores, factors))[[0, 5, 10]] == pytest.approx([100, 90, 60])
    assert scoring.widening(scores[:9]).empty


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"model": "lstm"}, "cannot be trained across basins"),
        ({"basins.0.files": "*.cdf"}, "there is no file"),
        ({"basins.0.files": "ratio.py"}, "cannot be read as CF NetCDF"),
        ({"basins.0.table": "rows.csv"}, "found files and table"),
        ({"basins": [{"files": "*.nc"}] * 2}, "b0 of alps comes twice"),
        ({"basins": [{"folder": ".", "periods": {"test": ["2001-01-01", "2001-12-31"]}}]}, "no data set is there"),
        ({"holdout.regions": ["alp"]}, "did you mean 'alps'"),
        ({"holdout.regions": ["alps"]}, "none with natural flow is left to train on\nalps b0: it is held out"),
        ({"basins": []}, "found 0; give from 1 to 20,000"),
    ],
)
def test_bad_manifests_are_refused(manifest, overrides, message):
    with pytest.raises(InputError, match=message):
        hydrofw.train(manifest, manifest.parent / "out", overrides)


def test_a_run_folder_is_not_trained_into(manifest, tmp_path):
    (out := tmp_path / "run").mkdir()
    (out / "run.json").write_text("{}")
    with pytest.raises(InputError, match="holds a single run"):
        hydrofw.train(manifest, out)


def test_a_file_of_another_layout_is_refused(stack, tmp_path):
    with pytest.raises(InputError, match=r"alps.nc: there is no variable area\(basin\)"):
        loaded(stack.drop_vars("area"), tmp_path)


def listed(folder, basins):
    (path := folder / "many.toml").touch()
    overrides = {"basins": as_toml(basins)}
    return list_sites(read_plan(path, overrides), path, overrides)


def test_a_batch_table_gives_a_basin_for_each_row_whatever_its_models_need(project):
    project.manifest.write_text(
        project.manifest.read_text() + '[models.regional]\nuse = "regional"\nweights = "to-come.npz"'
    )
    (project.folder / "rows.csv").write_text("name,basin.latitude\nnorth,46\nfurther,50\n")
    sites = listed(project.folder, [{"manifest": "basin.toml", "table": "rows.csv"}])
    assert [(site.region, site.name, site.load().basin.latitude) for site in sites] == [
        ("rows", "north", 46),
        ("rows", "further", 50),
    ]


def test_a_data_set_gives_all_its_basins(data, tmp_path):
    periods = {"calibration": ["2001-01-01", "2002-12-31"]}
    sites = listed(tmp_path, [{"folder": data / name, "periods": periods} for name in ("camels-ch", "camels-us")])
    assert pd.Series([site.region for site in sites]).value_counts().to_dict() == {"camels-ch": 14, "camels-us": 4}
    gletsch = next(site for site in sites if site.name == "2268").load()
    assert gletsch.basin.gauge_area[0] / 1e6 == pytest.approx(39.4, abs=0.1)


class KilledError(Exception):
    pass


@pytest.fixture
def examples(stack, tmp_path, monkeypatch):
    monkeypatch.setattr(pretraining, "EPISODES", 16)
    monkeypatch.setattr(pretraining, "SERIES", 16)
    return [Example(Regional().summarise(each.outside_test())[0], False) for each in loaded(stack, tmp_path)]


def test_the_network_learns_and_a_resumed_training_equals_an_unbroken_one(examples, stack, tmp_path, fit):
    def kill(done, total, status):
        if done == 11:
            raise KilledError

    model, notes = Regional(training=Recipe(start="nothing", networks=2, rounds=8, units=8, learning_rate=0.03)), []
    whole = model.pretrain(examples, tmp_path / "whole.npz", Context(1))
    with pytest.raises(KilledError):
        model.pretrain(examples, tmp_path / "broken.npz", Context(1, kill))
    resumed = model.pretrain(examples, tmp_path / "broken.npz", Context(1, note=notes.append))
    assert notes == ["Resumed after round 11 of 16."]
    assert all(resumed[name] == pytest.approx(whole[name], abs=1e-5) for name in whole)

    np.savez(tmp_path / "weights.npz", **model.widened(whole, {0: 1.5, 12: 1.2}))
    gauged = loaded(stack, tmp_path)[0]
    inputs = hydrofw.Inputs(gauged.basin, gauged.forcing)
    predictor = fit(inputs, weights=tmp_path / "weights.npz")
    error = (predictor.predict(inputs).discharge - gauged.observed)[-366:]
    assert np.mean(error**2) < 0.15 * gauged.observed[-366:].var()
    assert predictor.gauges[0].width == pytest.approx(1.5)


def test_training_goes_on_from_given_weights(examples, tmp_path):
    shutil.copy(SHIPPED, tmp_path / "start.npz")
    model = Regional(weights=tmp_path / "start.npz", training=Recipe(rounds=1, learning_rate=1e-4))
    start, further = (
        Pretrained.read(SHIPPED),
        Pretrained.of(model.pretrain(examples, tmp_path / "state.npz", Context(1))),
    )
    assert 0 < np.abs(further.weights["kernel"] - start.weights["kernel"]).max() < 0.01
    assert np.array_equal(further.scaler.mean, start.scaler.mean)
    assert (further.scaler.lowest <= start.scaler.lowest).all()


def test_episodes_pair_each_days_weather_with_its_discharge(examples, stack, tmp_path, monkeypatch):
    monkeypatch.setattr(episodes, "VALLEY_STATION", 0)
    basins = episodes.TrainingSet.of(examples)
    drawn = basins.draw(3, Pretrained.read(SHIPPED).scaler, np.random.default_rng(0))
    for at, basin in enumerate(drawn.basin):
        gauged = loaded(stack, tmp_path)[basin]
        depth = to_depth(gauged.observed[:, 0], gauged.basin.gauge_area[0])
        day = np.abs(depth - drawn.target[100, at]).argmin()
        assert drawn.target[100:110, at] == pytest.approx(depth[day : day + 10], rel=1e-5)
        warmth = gauged.forcing["temperature"].values[day : day + 10, 0]
        assert drawn.inputs[100:110, at, 21] == pytest.approx((warmth - 6) / 9, abs=1e-5)
