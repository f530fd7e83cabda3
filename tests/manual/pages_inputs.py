"""From files, or from a point, to a manifest."""

from pathlib import Path

import pytest

from inputs.test_init_at import alps, server  # noqa: F401


@pytest.fixture
def services(reader, alps):  # noqa: F811
    """`init --at` finds the Rhone at Gletsch on a local server."""
    addresses = " ".join(f"--address {name}={url}" for name, url in alps.addresses.items())
    reader.replace(" --at 46", f" {addresses} --at 46")


@pytest.fixture
def reference_init_page(reader, project):
    Path("my-basin").mkdir()
    names = {"p": "precipitation_mm", "t": "temperature_degC", "flow": "discharge_m3s"}
    project.table[[*names]].rename(columns=names).to_csv("my-basin/records.csv")
    (project.folder / "bands.csv").rename("my-basin/bands.csv")

    def answer():
        text = Path("manifest.toml").read_text(encoding="utf-8")
        text = text.replace('latitude = "?"', "latitude = 46").replace('elevation_m = "?"', "elevation_m = 2000")
        Path("manifest.toml").write_text(text, encoding="utf-8")

    reader.after("hydrofw init", answer)
    reader.replace('temperature = "?"', "")  # a draft's open question is not yet a valid value
    reader.add_options("hydrofw run", "--only gdm")
