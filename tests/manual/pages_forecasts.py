"""Forecasts."""

import pytest


@pytest.fixture
def reference_forecasting_page(reader, project):
    reader.hydrofw("run", project.manifest, "--out", "runs/basin", "--set", "forecast.leads=[1]")
