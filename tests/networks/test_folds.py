"""Blocked cross-validation, and the conversions between depth and discharge."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hydrofw import Folds, to_depth, to_discharge


@settings(derandomize=True, max_examples=50)
@given(st.integers(1, 200), st.integers(2, 7))
def test_one_block_a_fold_gives_each_case_to_one_fold_in_order(size, count):
    cases = np.arange(size)
    held = Folds.of(cases, count).held_out(cases)
    assert np.concatenate([cases[each] for each in held]).tolist() == cases.tolist()
    assert np.ptp(held.sum(axis=1)) <= 1


def test_blocks_hold_equal_numbers_of_gauged_days_and_are_dealt_in_turn():
    days = np.datetime64("2001-01-01") + np.arange(-1, 13)
    gauged = np.delete(days[1:-1], [3, 4])
    held = Folds.of(gauged, 2, 2).held_out(days)
    assert ["".join(" x"[int(each)] for each in fold) for fold in held] == [" xx     xx    ", "   xxxxx  xxx "]
    assert not Folds.of(gauged, 1, 2).held_out(days).any()


def test_a_millimetre_a_day_on_86_square_kilometres_is_a_cubic_metre_a_second():
    area = np.array([86.4e6, 864e6])
    assert to_discharge([[1, 1], [2, 3]], area) == pytest.approx(np.array([[1, 10], [2, 30]]))
    assert to_depth([[1, 10], [2, 30]], area) == pytest.approx(np.array([[1, 1], [2, 3]]))
