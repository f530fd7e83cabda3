"""One manifest for `train` and `batch`, and the ranking of the runs that need attention."""

import numpy as np
import pandas as pd
import pytest

import hydrofw
from hydrofw import InputError
from hydrofw.batches import sites
from hydrofw.batches.attention import Concern, Review, Skill, ranked, review
from hydrofw.training import training

RUNS = '[models.ratio]\nuse = "ratio"\nfile = "out/weights.npz"\n'


def test_one_manifest_trains_and_runs_all_basins_and_the_planted_faults_come_first(stack, manifest, cli):
    folder, test = manifest.parent, stack["time"].dt.year == 2004
    manifest.write_text(manifest.read_text() + RUNS)
    hydrofw.train(manifest, folder / "out", workers=1)
    stack["discharge"] *= np.random.default_rng(0).lognormal(0, 0.05, stack["discharge"].shape)
    stack["name"], stack["role"][0] = ("basin", [f"Elv {at}" for at in range(8)]), "judge"
    stack["precipitation"][1, 5] = -9999
    stack["discharge"][2] *= np.where(test, 0.4, 1)
    stack["discharge"][3] *= np.where(stack["time"].dt.dayofweek == 6, 0.88, 1)
    stack["discharge"][4, 500:620] = 3.21
    stack["temperature"][5, -400:] = np.nan
    stack["discharge"][6] *= np.where(test, 0.4, 1)
    stack["discharge"][6, -280:] = np.nan
    stack.to_netcdf(folder / "alps.nc")

    status, said = cli("batch", manifest, "--out", folder / "all", "--workers", 1)
    batch = hydrofw.Batch(folder / "all")
    reasons = batch.attention.groupby("run", sort=False)["reason"].agg(set)
    assert status == 2 and batch.runs["role"].tolist() == ["reserved", *["for training"] * 7]
    assert [*reasons.index[:3]] == ["alps_b1", "alps_b2", "alps_b4"]
    assert reasons["alps_b2"] >= {"poor skill", "interval"}
    assert reasons.drop("alps_b2").to_dict() == {
        "alps_b1": {"failure"},
        "alps_b3": {"unnatural flow"},
        "alps_b4": {"data left out"},
        "alps_b5": {"unchecked"},
        "alps_b6": {"unchecked"},
    }
    assert "1. alps_b1 (Elv 1) Failure: precipitation is -9999" in said
    assert "2. alps_b2 (Elv 2)" in batch.report.read_text(encoding="utf-8")
    assert batch.run("alps_b5").record["periods"]["calibration"] == ["2002-01-01", "2003-11-27"]
    observed = batch.run("alps_b0").discharge("b0")["observed"]
    assert observed.to_numpy() == pytest.approx(stack["discharge"][0, 365:].to_numpy() * 50 / 86.4)


def test_a_run_says_what_was_expected_of_it_and_that_its_basin_is_unlike_the_training_basins(stack, tmp_path):
    stack["latitude"][0] = 85
    stack.to_netcdf(tmp_path / "alps.nc")
    (tmp_path / "one.toml").write_text(
        'forcing = { use = "stack", file = "alps.nc", gauge = "b0" }\nperiods.test = [2004-01-01, 2004-12-31]\n'
        'calibration.evaluations = 0\nmodels.regional.tuning = "none"'
    )
    run = hydrofw.run(tmp_path / "one.toml", tmp_path / "out", report=False)
    found, expected = review(run), run.table("models/recommended/fitted/expected.csv").set_index("record")
    assert "equator is 85" in next(each.detail for each in found.concerns if each.reason.startswith("unlike"))
    assert [each.expected for each in found.skills] == [expected.loc["now", "nse"]]


def test_weights_grow_by_one_for_each_doubling_and_count_once_for_each_reason():
    def skills(*scores, climatology=0.0):
        return tuple(Skill(f"g{at}", nse, climatology, 0.9) for at, nse in enumerate(scores))

    reviews = {
        "sound": Review((), skills(0.81)),
        "twice": Review((), skills(0.79)),
        "no better than the seasons": Review((), skills(0.85, climatology=0.925)),
        "many gauges": Review((Concern("unnatural flow", 1, ""),), skills(0.6, 0.2, 0.6)),
    }
    scores = ranked(reviews).drop_duplicates("run").set_index("run")["score"]
    assert [*scores.items()] == [("many gauges", 4), ("no better than the seasons", 2), ("twice", 1.07)]


@pytest.mark.parametrize("command", [hydrofw.train, hydrofw.batch])
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('basins = [{ files = "*.nc" }]', "found 8; give from 1 to 7"),
        ('basins = [{ files = "*.nc" }]\nperiods.test = [2004-01-01, 2004-12-31]', "periods: each basin brings"),
        ('basins = [{ manifest = "a.toml" }]\nmodels.gdm = "gdm"', "models: it would not reach"),
    ],
)
def test_both_commands_refuse_at_once(manifest, monkeypatch, command, text, words):
    monkeypatch.setattr(sites, "MOST_BASINS", 7)
    manifest.write_text(text)
    with pytest.raises(InputError, match=words):
        command(manifest, out=manifest.parent / "out")
    assert not (manifest.parent / "out").exists()


def test_a_training_that_is_stopped_while_it_scores_leaves_the_earlier_results(manifest, stack, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    out = manifest.parent / "out"
    hydrofw.train(manifest, out, workers=1)
    before = {name: (out / name).read_bytes() for name in training.FILES}
    stack.isel(basin=[0, 1]).to_netcdf(manifest.parent / "alps.nc")
    monkeypatch.setattr(training, "_score", interrupt)
    with pytest.raises(KeyboardInterrupt):
        hydrofw.train(manifest, out, workers=1)
    assert {name: (out / name).read_bytes() for name in training.FILES} == before
    assert len(pd.read_csv(out / "basins.csv")) == 8


def test_a_caravan_folder_is_trained_on_and_run(stack, manifest):
    folder, names = manifest.parent / "caravan", [f"made_{at}" for at in range(3)]
    folder.mkdir()
    terrain = {"ele_mt_smn": 500, "ele_mt_sav": 1000, "ele_mt_smx": 1500, "gla_pc_sse": 0}
    for kind, values in {"other": {"gauge_lat": 46, "area": 50}, "hydroatlas": terrain}.items():
        pd.DataFrame({"gauge_id": names, **values}).to_csv(folder / f"attributes_{kind}_made.csv", index=False)
    for at, name in enumerate(names):
        own = stack.isel(basin=at)[["precipitation", "temperature", "discharge"]].to_pandas().rename_axis("date")
        air = {
            f"temperature_2m_{kind}": own["temperature"] + off for kind, off in (("mean", 0), ("min", -3), ("max", 3))
        }
        water = {"total_precipitation_sum": own["precipitation"], "streamflow": own["discharge"] * (1 - at / 10)}
        pd.DataFrame(air | water).to_csv(folder / f"{name}.csv")
    periods = "periods = { calibration = [2002-01-01, 2003-12-31], test = [2004-01-01, 2004-12-31] }"
    manifest.write_text(manifest.read_text().replace('files = "*.nc"', f'folder = "caravan", {periods}') + RUNS)
    trained = hydrofw.train(manifest, manifest.parent / "out", workers=1)
    assert np.load(trained.weights)["ratios"] == pytest.approx([0.8, 0.72, 0.64], abs=0.04)
    batch = hydrofw.batch(manifest, out=manifest.parent / "all", workers=1)
    bias = batch.judged.query("model == 'ratio' and metric == 'pbias'").set_index("run")["value"]
    assert bias.to_dict() == pytest.approx({"caravan_made_0": -10, "caravan_made_1": 0, "caravan_made_2": 12.5}, abs=3)
