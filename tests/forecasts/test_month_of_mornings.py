"""A service through the melt, with all that goes wrong in one."""

import shutil
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hydrofw
from hydrofw.forecasting.readings import contradicted
from hydrofw.operations import daily
from hydrofw.store.folder import SharedFolder

WEATHER = {
    "file": "ahead.csv",
    "elevation_m": 2000,
    "precipitation": {"column": "p", "unit": "mm/d"},
    "temperature": {"column": "t", "unit": "degC"},
}
BANDS = ["discharge", "q05", "q95"]


class Service:
    """The files of a morning hold the days up to yesterday, and perfect weather forecasts."""

    def __init__(self, project, monkeypatch):
        self.project, self.monkeypatch, self.table = project, monkeypatch, project.table
        self.ahead = pd.concat(
            self.table[["p", "t"]].shift(-lead).assign(valid_date=self.table.index + timedelta(lead))
            for lead in (1, 2, 3)
        ).sort_index()["2007-05-01":]
        self.append("2007-05-01")
        project.run({"forecast": {"leads": [1, 3], "traces": 3, "weather": WEATHER, "correct_weather": False}})
        self.untouched = shutil.copytree(project.out, project.folder / "untouched")

    def append(self, day):
        self.project.save(slice(None, day))
        self.ahead[:day].to_csv(self.project.folder / "ahead.csv", index_label="issue_date")
        today = date.fromisoformat(day) + timedelta(1)
        self.monkeypatch.setattr(daily, "date", type("Clock", (date,), {"today": lambda: today}))

    def morning(self, day, *words):
        """The day's forecast, whose page must open with these words, or else with no warning."""
        self.append(day)
        bulletin = hydrofw.forecast(self.project.out)
        top = bulletin.page.read_text(encoding="utf-8").partition("<h2>outlet")[0].replace("&#39;", "'")
        assert ("Check first" in top) == bool(words), bulletin.notes
        assert all(each in top for each in words), bulletin.notes
        return bulletin.table

    def clean(self, day):
        """From a run that has never made a forecast."""
        self.append(day)
        shutil.rmtree(fresh := self.project.folder / "fresh", ignore_errors=True)
        return hydrofw.forecast(shutil.copytree(self.untouched, fresh)).table


@pytest.fixture
def service(project, monkeypatch):
    return Service(project, monkeypatch)


def same(first, second):
    return np.allclose(first[BANDS], second[BANDS], rtol=1e-5)


def test_a_month_of_mornings(service):
    table, true = service.table, service.table.copy()
    service.morning("2007-06-01")
    page = (service.project.out / "operations/latest.html").read_text(encoding="utf-8")
    assert "<td>Sun\N{NO-BREAK SPACE}03</td>" in page and "temperature (°C" in page
    first = (service.project.out / "operations/2007-06-01/forecast.csv").read_bytes()

    table.loc["2007-06-02", "flow"] *= 10
    slipped = service.morning("2007-06-02", "Left out: Discharge at outlet", "on 2007-06-02")
    table.loc["2007-06-02", "flow"] = np.nan
    assert same(slipped, service.clean("2007-06-02"))
    table.loc["2007-06-02", "flow"] = true.loc["2007-06-02", "flow"]
    service.morning("2007-06-03", "Revised since the forecast of 2007-06-02: discharge at outlet on 2007-06-02.")

    table.loc["2007-06-04":"2007-06-10", "flow"] = [np.nan] * 6 + [-3]
    silent = "Readings at outlet after 2007-06-03 are missing, negative or left out"
    service.morning("2007-06-10", silent, "No forecast was issued on 6 days (2007-06-04 to 2007-06-09)")
    assert same(service.morning("2007-06-11"), service.clean("2007-06-11"))

    table.loc["2007-06-05", "p"] += 30
    revised = service.morning("2007-06-12", "Revised since the forecast of 2007-06-11: precipitation on 2007-06-05.")
    assert same(revised, service.morning("2007-06-12", "Revised since"))

    table.loc["2007-06-13", ["p", "t", "e"]] = np.nan
    assert same(revised, service.morning("2007-06-13", "The weather ends on 2007-06-12", "of 2007-06-13 is not used"))
    table.loc["2007-06-13"] = true.loc["2007-06-13"]

    table.loc["2007-06-14":"2007-06-20", "flow"] = table.loc["2007-06-13", "flow"]
    assert same(service.morning("2007-06-20", "stands still"), service.clean("2007-06-20"))
    assert (service.project.out / "operations/2007-06-01/forecast.csv").read_bytes() == first


def test_the_last_weather_forecast_stands_in_for_a_missing_one(service):
    service.table.loc["2007-06-02", ["p", "t"]] = 60, 15
    service.ahead.loc[service.ahead["valid_date"] == "2007-06-02", ["p", "t"]] = 60, 15
    whole = service.morning("2007-06-01")
    service.ahead = service.ahead[:"2007-05-31"]
    aged = service.morning("2007-06-01", "no weather forecast of 2007-06-01, so that of 2007-05-31 is used")
    assert aged["discharge"][0] == pytest.approx(whole["discharge"][0], rel=0.01)
    used = pd.read_csv(service.project.out / "operations/2007-06-01/inputs.csv", index_col="date", parse_dates=True)
    assert used["temperature"][:"2007-06-03"].tolist() == pytest.approx(service.table["t"][used.index[:-1]].tolist())

    service.ahead = service.ahead[:"2007-05-29"]
    blind = service.morning("2007-06-01", "There is no weather for the days after 2007-06-01")
    assert set(blind["weather"]) == {"none"} and blind["discharge"][0] < 0.8 * whole["discharge"][0]
    service.ahead = service.ahead.assign(t=280)
    assert same(blind, service.morning("2007-06-01", "cannot be read", "check the unit"))


def test_a_flood_that_the_models_miss_is_used_once_it_is_kept_or_confirmed(service):
    service.table.loc["2007-06-01":"2007-06-02", "flow"] *= 6
    held_back = service.morning("2007-06-01", "this forecast misses it")["discharge"][0]
    kept = hydrofw.forecast(service.project.out, overrides={"quality.keep": [{"days": "2007-06-01"}]})
    assert kept.table["discharge"][0] > 2 * held_back
    assert service.morning("2007-06-02", "on 2007-06-01")["discharge"][0] > 2 * held_back


@given(st.integers(400, 498), st.sampled_from([0.02, 8, 100]), st.floats(0.01, 1000))
def test_one_wild_reading_is_held_back_alone_in_a_river_of_any_size(day, factor, size):
    simulated = size * (3 + np.sin(np.arange(500) / 9))
    observed = simulated * np.random.default_rng(0).lognormal(0, 0.05, 500)
    observed[day] *= factor
    flags = contradicted(observed, simulated[None], np.arange(500) < 400)
    assert np.flatnonzero(np.any([*flags.values()], axis=0)).tolist() == [day]


def test_a_coarse_gauge_or_a_steady_low_flow_is_not_taken_for_a_stuck_gauge():
    simulated = 3 + 2 * np.sin(np.arange(500) / 9)
    for observed in (simulated.round(), np.where(np.arange(500) < 400, simulated, np.maximum(simulated, 2.5))):
        assert not np.any([*contradicted(observed, simulated[None], np.arange(500) < 400).values()])


def test_a_forecast_stopped_after_any_file_loses_nothing(service, monkeypatch):
    service.morning("2007-06-01")
    service.table.loc["2007-05-30", "p"] += 30
    expected, latest = service.clean("2007-06-02"), service.project.out / "operations/latest.html"
    before, write = latest.read_bytes(), SharedFolder.file
    for stop in ("states/gdm.npz", "week.csv", "bulletin.html", "latest.html"):
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(SharedFolder, "file", lambda f, name, s=stop: 1 / 0 if name.endswith(s) else write(f, name))
            hydrofw.forecast(service.project.out)
        assert latest.read_bytes() == before
    assert same(service.morning("2007-06-02", "precipitation on 2007-05-30"), expected)


def test_an_edited_manifest_is_pointed_out(service):
    service.project.manifest.write_text(f"{service.project.manifest.read_text()}\n# thresholds to come")
    service.morning("2007-06-01", "basin.toml has changed since the run")
