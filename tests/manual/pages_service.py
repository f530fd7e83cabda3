"""Batches and training."""

from pathlib import Path

import pytest


@pytest.fixture
def cluster(reader, tmp_path):
    """Stands for the scheduler and workers that the page starts."""
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path / "dask"}
    with LocalCluster(n_workers=1, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **options) as local:
        reader.replace("tcp://127.0.0.1:8786", local.scheduler_address)
        yield


@pytest.fixture
def reference_batch_page(reader, data, cluster):
    Path("examples/camels-ch").symlink_to(data / "camels-ch")
    Path("examples/camels-ch.csv").write_text("forcing.gauge\n2105\n2268\n", encoding="utf-8")
    reader.add_options("hydrofw batch", "--only gdm --set calibration.evaluations=100")
    reader.replace("seed=1..3", "seed=1..1")
    reader.replace("--over forcing.gauge=2105,2268", "--workers 1 --over forcing.gauge=2105")
    reader.replace('only=["gdm"]', 'only=["gdm"], workers=1')


@pytest.fixture
def reference_training_page(reader, data):
    Path("camels-ch").symlink_to(data / "camels-ch")
    reader.replace("[1991-01-01, 2010-12-31]", "[2007-01-01, 2010-12-31]")
    quick = "--set model.training.rounds=1 --set model.training.networks=1 --set holdout.scored=0 --workers 1"
    reader.add_options("hydrofw train", quick)
