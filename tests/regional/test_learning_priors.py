"""Learning priors on synthetic basins whose true parameters are known."""

import os
from pathlib import Path

import numpy as np
import pytest
from attrs import frozen
from scipy.signal import lfilter

import hydrofw
from hydrofw import Context, Parameter, Simulation, Space
from hydrofw.batches.stacks import stacked_sites
from hydrofw.testing import bands, seasons
from hydrofw.training.gauss_newton import GaugeFit
from hydrofw.training.priors import STUDENT_SCALE, learn_priors


@frozen
class Store:
    space = Space((Parameter("keep", 0.5, (0, 1)), Parameter("share", 1, (0, 2))))

    def simulate(self, values, forcing, state=None):
        rain = forcing["precipitation"].values * values["share"]
        return Simulation(lfilter([1 - values["keep"]], [1, -values["keep"]], rain, axis=0))


WEATHER = seasons(bands([1000]), 1)


def gauge(keep, share, area_km2=10):
    flow = Store().simulate({"keep": keep, "share": share}, WEATHER).discharge[:, 0]
    return GaugeFit(Store(), bands([1000], area_km2=area_km2), Store.space.free, WEATHER, 0, np.arange(len(flow)), flow)


def test_gauss_newton_finds_the_truth_and_a_sharp_prior_holds_it_back():
    fit, centre = gauge(0.8, 0.6), np.full(2, 0.5)
    assert fit.mode(centre, np.eye(2), centre, 300, 12)[0] == pytest.approx([0.8, 0.3], abs=0.005)
    assert fit.mode(centre, 1e7 * np.eye(2), centre, 300, 12)[0] == pytest.approx(centre, abs=0.005)


def test_the_trend_with_area_and_the_scatter_about_it_are_recovered(tmp_path):
    random = np.random.default_rng(0)
    size, scatter = np.linspace(0, 1, 40), random.normal(0, 0.06, 40)
    fits = [gauge(0.3 + 0.4 * at + off, 1 - 3 * off, 10 ** (1 + 3 * at)) for at, off in zip(size, scatter, strict=True)]
    priors = learn_priors(fits, tmp_path / "checkpoint.npz", Context(0))
    for at in (0.15, 0.85):
        space = Store.space.with_priors(priors).for_basin(bands([1000], area_km2=10 ** (1 + 3 * at)), WEATHER)
        assert space.defaults == pytest.approx({"keep": 0.3 + 0.4 * at, "share": 1}, abs=0.1)
    assert space.correlations["share"]["keep"] < -0.4
    assert [each.prior[1] / STUDENT_SCALE for each in space.free] == pytest.approx([0.06, 0.09], abs=0.025)


@pytest.mark.parametrize("last", [3, 14])
def test_priors_that_were_interrupted_go_on_to_the_same_result(tmp_path, last):
    def interrupt(done, total, status):
        if done == last:
            raise KeyboardInterrupt

    fits, rounds = [gauge(0.3 + 0.1 * at, 1 - 0.1 * at, 10 ** (1 + at / 2)) for at in range(5)], []
    whole = learn_priors(fits, tmp_path / "whole.npz", Context(0)).arrays()
    with pytest.raises(KeyboardInterrupt):
        learn_priors(fits, tmp_path / "broken.npz", Context(0, interrupt))
    resumed = learn_priors(fits, tmp_path / "broken.npz", Context(0, lambda done, *_: rounds.append(done))).arrays()
    assert rounds == [*range(last + 1, 17)]
    assert all(np.array_equal(resumed[name], whole[name]) for name in whole)


def test_a_third_partys_model_is_trained_and_a_manifest_uses_its_file(tmp_path, stack, project, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples/gr4j")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2] / "examples/gr4j"), prepend=os.pathsep)
    settings = project.plugin("from hydrofw_gr4j import hydrofw_models")
    stack.to_netcdf(project.folder / "basins.nc")
    (project.folder / "train.toml").write_text(
        'plugins = ["local.py"]\nmodel.use = "gr4j"\nbasins = [{ files = "basins.nc" }]\nholdout.share = 0.25'
    )
    trained = hydrofw.train(project.folder / "train.toml", tmp_path / "trained", workers=1)
    assert trained.scores["nse"].min() > 0.6
    ungauged = trained.scores[trained.scores["record"] == "none"]
    assert (ungauged["nse"] > ungauged["nse_before"]).all()

    from hydrofw_gr4j import GR4J

    held_out = stacked_sites(project.folder / "basins.nc")[int(trained.scores["basin"][0][1:])].load()
    model = GR4J().prepare(held_out.basin)
    space = model.space.with_priors(hydrofw.read_priors(trained.weights))
    errors = [
        np.mean((model.simulate(each.defaults, held_out.forcing).discharge - held_out.observed)[365:] ** 2)
        for each in (model.space, space.for_basin(held_out.basin, held_out.forcing))
    ]
    assert errors[1] < errors[0] / 2

    settings |= {"models": {"gr4j": {"use": "gr4j"}}, "calibration.evaluations": 0}
    used = project.run(settings | {"calibration.prior_file": trained.weights}).parameters("gr4j")["value"]
    assert used["routing"] != model.space.defaults["routing"]
