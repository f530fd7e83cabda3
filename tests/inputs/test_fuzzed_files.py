"""A few of the trials of benchmarks/fuzz.py, always the same."""

from random import Random

import pytest

import fuzzing


@pytest.mark.parametrize(
    ("trial", "count"), [(fuzzing.table_trial, 40), (fuzzing.workbook_trial, 20), (fuzzing.manifest_trial, 80)]
)
def test_a_damaged_file_is_read_rightly_or_refused_with_its_place(project, trial, count):
    assert {trial(Random(seed), project.folder) for seed in range(count)} == {"read", "refused"}
