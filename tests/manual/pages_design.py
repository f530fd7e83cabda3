"""Design figures, climate and regulated rivers."""

import pytest


@pytest.fixture
def reference_scenarios_page(reader, project):
    reader.hydrofw("run", project.manifest, "--out", "runs/basin")
    project.table.assign(t=project.table["t"] + 1).to_csv("other.csv")
