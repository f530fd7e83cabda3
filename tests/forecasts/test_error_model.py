import json

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from hydrofw import LEVELS, Flows, Members, RawOutput, Simulation, by_gaugings, gaugings_worth
from hydrofw.evaluation.intervals import HIGH, LOW
from hydrofw.testing import bands
from hydrofw_postprocessing import Regression
from hydrofw_postprocessing.members import at_scores

BASIN, DAYS = bands([2000], area_km2=[100]), 3650
RANDOM = np.random.default_rng(0)
STORMS = np.convolve(RANDOM.exponential(4, DAYS) * (RANDOM.random(DAYS) < 0.1), 0.6 ** np.arange(15))[:DAYS]
FLOW = 3 + 2 * np.sin(np.arange(DAYS) / 58.1) + STORMS
NOISE = np.convolve(RANDOM.normal(0, 0.6, DAYS), 0.8 ** np.arange(40))[:DAYS]


def raw_of(flows):
    days, flow = np.datetime64("2001-01-01") + np.arange(len(flows.discharge)), flows.discharge
    return RawOutput(basin=BASIN, days=days, simulation=flows, observed=flow * np.nan, members=flow[None])


def predicted(truth=FLOW, known=slice(0), flows=None, ahead=None, **changes):
    raw, observed = evolve(raw_of(flows or Flows(FLOW[:, None])), **changes), np.full((DAYS, 1), np.nan)
    observed[known, 0] = truth[known]
    return Regression().apply(json.loads(json.dumps(Regression().fit(raw, observed, 0))), ahead or raw)


def width(prediction):
    return np.median(np.log(prediction.quantiles[..., HIGH] / prediction.quantiles[..., LOW]))


def test_a_record_is_worth_its_independent_readings_and_a_little_to_nested_points():
    river = bands([3000, 2000, 1000], area_km2=[1, 1, 2], gauges={"top": 0, "middle": 1, "low": 2})
    observed = np.full((400, 3), np.nan)
    observed[:361, 0], observed[::100, 2] = 1, 1
    assert gaugings_worth(river, observed) == pytest.approx([31, 0.5 * 12 * 31 / 43, 4])
    assert by_gaugings(4, [0, 12], [[10, 0], [20, 2]]) == pytest.approx([15, 1])


def test_the_interval_narrows_as_evidence_grows_and_has_no_jump():
    truth = FLOW * np.exp(0.1 * NOISE)
    records = slice(0), slice(1), slice(0, 360, 30), slice(365), slice(None)
    widths = [width(predicted(truth, known)) for known in records]
    assert widths == sorted(widths, reverse=True)
    assert widths[-1] == pytest.approx(2 * 1.645 * np.hypot(0.1, 0.08), rel=0.15)
    assert width(predicted(truth, slice(29))) == pytest.approx(width(predicted(truth, slice(30))), rel=0.02)
    assert widths[2] < width(predicted(other_evidence=3)) < widths[0]


def test_a_record_that_the_model_misses_widely_widens_the_interval():
    truth = FLOW * np.exp(0.8 * NOISE)
    quantiles = predicted(truth, slice(1825)).quantiles[1825:, 0]
    assert np.mean((quantiles[:, LOW] < truth[1825:]) & (truth[1825:] < quantiles[:, HIGH])) == pytest.approx(
        0.9, abs=0.05
    )


def test_members_restore_the_floods_and_low_flows_that_a_simulation_flattens():
    truth = 4 * (FLOW / 4) ** 1.25 * np.exp(0.15 * NOISE)
    members = predicted(truth, slice(None)).members[..., 0]

    def figures(flow):
        return np.stack(
            [flow.reshape(-1, 10, 365).max(axis=-1).mean(axis=-1), np.quantile(np.atleast_2d(flow), 0.05, axis=-1)]
        )

    assert (np.abs(figures(FLOW) / figures(truth) - 1) > 0.25).all()
    assert np.median(figures(members), axis=1) == pytest.approx(figures(truth)[:, 0], rel=0.15)


def test_members_follow_the_quantiles_with_a_lasting_bias_and_errors_that_persist():
    ungauged, gauged = predicted(), predicted(FLOW * np.exp(0.1 * NOISE), slice(None))
    below = (ungauged.members[..., None] < ungauged.quantiles).mean(axis=(0, 1, 2))
    assert below == pytest.approx(LEVELS, abs=0.03)
    wide, narrow = (np.log(each.members.mean(axis=1)).std() for each in (ungauged, gauged))
    assert wide > 0.15 > 0.06 > narrow
    errors = gauged.members[..., 0] / FLOW
    assert 0.6 < np.corrcoef(errors[:, 1:].ravel(), errors[:, :-1].ravel())[0, 1] < 0.98


def test_members_take_after_the_posteriors():
    factors = np.exp(0.3 * np.random.default_rng(1).standard_normal(50))
    runs = np.multiply.outer(factors, FLOW)[..., None]
    members = predicted(flows=Simulation(runs.mean(axis=0), members=Members(runs))).members
    assert np.corrcoef(factors, members.mean(axis=(1, 2)))[0, 1] > 0.4


def test_later_days_change_no_member():
    short = predicted(ahead=raw_of(Flows(FLOW[:500, None])))
    assert short.members == pytest.approx(predicted().members[:, :500], rel=1e-6)


def test_scores_between_and_beyond_the_levels_follow_a_normal_distribution():
    quantiles, scores = stats.norm.ppf(LEVELS, [[1], [5]], [[2], [3]]), np.array([[-3, 0.1], [1.9, 3.2]])
    assert at_scores(quantiles, scores) == pytest.approx(scores * [2, 3] + [1, 5])


def test_forecasts_without_a_record_have_the_simulations_errors_and_the_weathers():
    raw, issues = raw_of(Flows(FLOW[:, None])), np.arange(100, 200)
    members = np.multiply.outer([[1, 0.2], [1, 1], [1, 1.8]], FLOW[issues + 1]).swapaxes(1, 2)[..., None]
    ahead = evolve(raw, members=members, issues=issues)
    quantiles = Regression().apply(Regression().fit(ahead, raw.observed, 0), ahead).quantiles[:, :, 0]
    known, unknown = np.median((quantiles[..., HIGH] - quantiles[..., LOW]) / FLOW[issues + 1, None], axis=0)
    simulated = predicted().quantiles[issues + 1, 0]
    assert known == pytest.approx(np.median((simulated[:, HIGH] - simulated[:, LOW]) / FLOW[issues + 1]), rel=0.1)
    assert unknown > 1.15 * known


@settings(max_examples=15, deadline=None)
@given(st.sampled_from([0, 1e-6, 1, 1e4]), st.sampled_from([0, 1, 50]), st.integers(0, 800), st.sampled_from([0, 3]))
def test_dry_rivers_and_wrong_models_still_get_ordered_intervals(size, ratio, days, dry_below):
    flow = size * np.maximum(FLOW - dry_below, 0)
    found = predicted(ratio * FLOW, slice(days), Flows(flow[:, None]))
    assert np.isfinite(found.members).all() and found.members.min() >= 0
    assert (np.diff(found.quantiles, prepend=0) >= 0).all()
    assert (found.quantiles[:, 0, LOW] <= flow * 1.0001 + 1e-12).all()
    assert (found.quantiles[:, 0, HIGH] >= flow * 0.9999 - 1e-12).all()


def test_even_a_perfect_record_leaves_room_for_later_drift():
    assert width(predicted(FLOW, slice(None))) == pytest.approx(2 * 1.645 * 0.08, rel=0.15)


def test_the_interval_holds_a_dry_river_and_stays_finite_in_its_flash_floods():
    flow = np.where(np.arange(DAYS) % 200 == 100, 500, 0.01)
    quantiles = predicted(flows=Flows(0.1 * flow[:, None])).quantiles[:, 0]
    assert not quantiles[flow < 1, LOW].any()
    assert quantiles[:, HIGH].max() < 8 * 50


def test_a_frozen_river_that_the_model_keeps_trickling_is_within_the_interval():
    flow = np.where(np.arange(DAYS) % 365 < 200, 0.02, 10)
    quantiles = predicted(flow, slice(None), Flows(flow[:, None])).quantiles[:, 0]
    assert not quantiles[flow < 1, LOW].any() and (quantiles[flow > 1, LOW] > 5).all()
