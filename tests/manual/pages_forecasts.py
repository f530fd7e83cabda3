"""Forecasts."""

import pytest


@pytest.fixture
def forecasts_page(reader):
    reader.add_options("hydrofw demo", "--only gdm --set calibration.evaluations=200 --set forecast.traces=3")
