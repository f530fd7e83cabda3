import shutil
from datetime import date

import pandas as pd
import pytest

import hydrofw
from hydrofw import InputError

SETTINGS = {
    "models.ridge.use": "ridge",
    "combiners.hybrid": {"use": "residual", "base": "gdm", "learner": "ridge"},
    "forecast": {"leads": [1, 3], "traces": 3, "thresholds": {"outlet": [0.001, 5, 900]}},
}
COLUMNS = ["model", "lead", "discharge", "q05", "q95"]


def assert_same(first, second):
    pd.testing.assert_frame_equal(*(each[COLUMNS].reset_index(drop=True) for each in (first, second)), rtol=1e-5)


@pytest.mark.parametrize(("weather", "last"), [("none", "2005-07-14"), ("observed", "2005-07-17")])
def test_a_forecast_from_files_cut_off_at_a_day_equals_its_hindcast(project, weather, last):
    hindcast = project.run(SETTINGS | {"forecast.weather": weather}).forecasts("outlet")
    project.save(slice(None, last))
    bulletin = hydrofw.forecast(project.out, date(2005, 7, 14) if weather == "observed" else None)
    assert_same(bulletin.table, hindcast[hindcast["issue_date"] == "2005-07-14"].dropna())
    assert set(bulletin.table["weather"]) == {weather}
    odds = bulletin.table.filter(like="odds_over")
    assert odds.iloc[:, 0].eq(1).all() and odds.iloc[:, 2].eq(0).all()


def test_a_learner_that_saw_only_summers_does_not_lead_the_winter_bulletin(project):
    project.table.loc[~project.table.index.month.isin([6, 7, 8, 9]), "flow"] = float("nan")
    project.save()
    poor = {"models.gdm.parameters.precipitation_correction": 3, "calibration.evaluations": 0}
    project.run(poor | {"models.ridge.use": "ridge", "forecast": {"leads": [1], "weather": "observed"}})
    summer, winter = (hydrofw.forecast(project.out, date(2006, month, 15)).table.set_index("model") for month in (7, 1))
    assert (summer["best"].idxmax(), winter["best"].idxmax()) == ("ridge", "gdm")
    assert winter.loc["ridge", "q95"] - winter.loc["ridge", "discharge"] > project.table["flow"].mean() / 2


def test_repeats_missed_days_rolling_files_and_revisions_all_end_as_a_fresh_start_would(project, cli):
    project.run(SETTINGS)
    shutil.copytree(project.out, project.folder / "untouched")
    for rows in (slice("2006-12-01", "2007-05-01"), slice("2007-04-01", "2007-07-20")):
        project.save(rows)
        assert cli("forecast", project.out)[0] == 0
    written = (project.out / "operations/2007-07-20/forecast.csv").read_bytes()
    assert cli("forecast", project.out)[0] == 0
    assert (project.out / "operations/2007-07-20/forecast.csv").read_bytes() == written
    assert "2007-07-20" in (project.out / "operations/latest.html").read_text(encoding="utf-8")

    for revised in (False, True):
        project.table.loc["2007-04-02":"2007-04-30", "p"] += 10 * revised
        project.save(slice("2007-04-01", "2007-07-25"))
        rolled = hydrofw.forecast(project.out).table
        project.save(slice(None, "2007-07-25"))
        fresh = shutil.copytree(project.folder / "untouched", project.folder / f"fresh-{revised}")
        assert_same(rolled, hydrofw.forecast(fresh).table)


def test_next_weeks_weather_without_discharge_forecasts_and_says_so(project, cli):
    project.run(SETTINGS | {"forecast.weather": "observed"})
    (project.folder / "flow.csv").unlink()
    project.table.loc["2007-01-01":"2007-01-07", ["p", "t", "e"]].to_csv(project.folder / "week.csv")
    status, printed = cli("forecast", project.out, "--weather", project.folder / "week.csv")
    assert status == 0, printed
    assert "no gauge update was applied" in printed
    table = pd.read_csv(project.out / "operations/2007-01-07/forecast.csv")
    assert table["discharge"].gt(0).all() and not table["updated"].any()
    assert set(table["weather"]) == {"none"}


def test_a_hole_between_the_stored_weather_and_the_new_is_refused(project):
    project.run(SETTINGS)
    project.save(slice("2007-02-01", None))
    with pytest.raises(InputError, match="leave no day between them"):
        hydrofw.forecast(project.out)


def test_a_damaged_run_folder_is_refused(project):
    project.run(SETTINGS)
    next((project.out / "models/ridge/fitted").rglob("*.npz")).write_bytes(b"")
    with pytest.raises(InputError, match="damaged"):
        hydrofw.forecast(project.out)


def test_a_moved_run_simulates_the_same_from_swapped_columns(project, cli):
    expected = project.run(SETTINGS).discharge("outlet")
    moved = shutil.move(project.out, project.folder / "moved")
    project.table[["e", "t", "p"]].to_csv(project.folder / "swapped.csv")
    assert cli("simulate", moved, "--weather", project.folder / "swapped.csv")[0] == 0
    found = pd.read_csv(moved / "simulation/discharge/outlet.csv", index_col="date", parse_dates=True)
    assert found.loc[expected.index].to_numpy() == pytest.approx(expected[found.columns].to_numpy(), rel=1e-6, abs=1e-8)


def test_learned_models_stay_out_of_another_climate(project):
    project.run(SETTINGS)
    project.table["t"] += 4
    project.save()
    simulated = hydrofw.simulate(project.out)
    assert list(simulated.discharge["outlet"]) == ["gdm"]
    assert "left out" in simulated.notes[-1]
