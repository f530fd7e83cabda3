"""Fuzzes the readers of tables, workbooks and manifests with the trials of tests/fuzzing.py, for a bounded time.

Exits with 1 after a fault. `--seed N --trials 1` repeats one, with its traceback, and prints the folder of its file.
"""

import argparse
import faulthandler
import itertools
import sys
import tempfile
import time
import traceback
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random

import psutil

from harness import DATA, MANIFESTS, show
from hydrofw import InputError

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import fuzzing
from project import Project

SLOWEST_SECONDS, HANG_SECONDS = 2, 120
REAL_TABLES = {
    "gletsch/discharge.csv": "Discharge (mm/d)",
    "formats/WildcatCreek_Discharge_03335000_19540601-20200315.txt": "column 4",
    "formats/camels-us-06191500/06191500_streamflow_qc.txt": "column 5",
    "camels-ch/time_series/observation_based/CAMELS_CH_obs_based_2268.csv": "discharge_vol(m3/s)",
}


@cache
def real_table(name, folder):
    """Its first 600 lines, and the record in them."""
    text = "".join((DATA / name).read_text(encoding="latin-1").splitlines(keepends=True)[:600])
    (folder / "real.txt").write_text(text, encoding="latin-1")
    return text, "latin-1", REAL_TABLES[name], fuzzing.flow_in(folder / "real.txt", REAL_TABLES[name])


def real_table_trial(random, folder):
    return fuzzing.damage_trial(random, folder / "real.txt", *real_table(random.choice(list(REAL_TABLES)), folder))


def real_manifest_trial(random, folder):
    text = random.choice(sorted(MANIFESTS.glob("*.toml"))).read_text(encoding="utf-8")
    return fuzzing.manifest_trial(random, folder, text.replace('"../data', f'"{DATA.as_posix()}'))


TRIALS = {
    "tables": fuzzing.table_trial,
    "real tables": real_table_trial,
    "workbooks": fuzzing.workbook_trial,
    "manifests": fuzzing.manifest_trial,
    "real manifests": real_manifest_trial,
}


def fuzz(name, seeds, seconds, folder):
    """The number of faults. The first of each kind is printed."""
    outcomes, end = Counter(), time.process_time() + seconds
    for seed in itertools.takewhile(lambda _: time.process_time() < end, seeds):
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        started = time.process_time()
        try:
            outcome = TRIALS[name](Random(seed), folder)
            assert not outcomes or time.process_time() - started < SLOWEST_SECONDS, "too slow"
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            outcome = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
            if len(seeds) == 1:
                raise
            if outcome not in outcomes or isinstance(error, AssertionError | InputError):
                print(f"  seed {seed}: {outcome}: {str(error)[:150]!r}")
        outcomes[outcome] += 1
    faults = outcomes.total() - outcomes["read"] - outcomes["refused"]
    show(f"{name}: faults in {outcomes.total():,} trials, {outcomes['refused']:,} refused", faults, "", "0")
    return faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(TRIALS), help=f"of: {', '.join(TRIALS)}")
    parser.add_argument("--seconds", type=float, default=60, help="of processor time for each")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--trials", type=int, default=10**9)
    options = parser.parse_args()
    print(folder := Project(Path(tempfile.mkdtemp())).folder)
    seeds = range(options.seed, options.seed + options.trials)
    faults = sum(fuzz(name, seeds, options.seconds, folder) for name in options.names)
    show("memory at the end", psutil.Process().memory_info().rss / 1e6, "MB")
    sys.exit(bool(faults))
