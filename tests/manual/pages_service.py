"""Batches and training."""

import pytest

from manual.reader import QUICK


@pytest.fixture
def cluster(reader, tmp_path):
    """Stands for the scheduler and workers that the page starts."""
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path / "dask"}
    options |= {"processes": False, "protocol": "tcp://", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as local:
        reader.replace("tcp://127.0.0.1:8786", local.scheduler_address)
        yield f"--scheduler {local.scheduler_address}"


@pytest.fixture
def many_basins_page(reader, data, cluster):
    import xarray as xr

    with xr.open_dataset(data / "basins/norway.nc") as norway:
        norway.isel(basin=[1], time=slice(3287, 4383)).to_netcdf("norway.nc")
    small = "start=nothing", "networks=1", "units=4", "rounds=1"
    reader.add_options("hydrofw train", cluster + "".join(f" --set model.training.{each}" for each in small))
    reader.add_options("hydrofw batch", f"{cluster} {QUICK}")
