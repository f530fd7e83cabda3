"""The README, and what was learned across basins."""

import shutil
from pathlib import Path

import pytest

from hydrofw.examples.demo import write_demo
from manual.reader import QUICK, ROOT


@pytest.fixture
def readme_page(reader):
    reader.add_options("hydrofw demo", QUICK)


@pytest.fixture
def reference_recommended_page(reader):
    write_demo(Path()).rename("basin.toml")
    reader.add_options("hydrofw run", f"{QUICK} --set calibration.evaluations=100 --set forecast=")
    reader.replace("evaluations=20000", "evaluations=120")


@pytest.fixture
def reference_regional_page(reader, data):
    reader.replace("FULL_PATH/basins/*.nc", data / "basins" / "chile.nc")
    tiny = "model.training={start='nothing',networks=1,rounds=1,units=4}"
    reader.add_options("hydrofw train", f'--set "{tiny}" --set holdout.scored=0 --workers 1')


@pytest.fixture
def reference_priors_page(reader, install):
    install(shutil.copytree(ROOT / "examples" / "gr4j", "./gr4j"))
