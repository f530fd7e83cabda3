import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from hydrofw.cli import main
from project import Project

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HYDROFW_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real basins, which is not part of the project."""
    folder = Path(os.environ.get("HYDROFW_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no real data at {folder}; set HYDROFW_DATA")
    return folder.resolve()


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and gives its exit status and all that it printed."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return stopped.value.code, " ".join("".join(capsys.readouterr()).split())

    return run


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs packages with pip where only this test finds them."""

    def run(*packages):
        flags = "--quiet --no-deps --no-index --no-build-isolation --disable-pip-version-check --target"
        subprocess.run([sys.executable, "-m", "pip", "install", *flags.split(), site, *packages], check=True)
        monkeypatch.syspath_prepend(site)

    site = tmp_path / "site"
    yield run
    for name, module in list(sys.modules.items()):
        if name.startswith("hydrofw_") and str(site) in str(getattr(module, "__file__", "")):
            del sys.modules[name]
