"""Climate models' files, from the manifest to the run folder. All weather is synthetic, but for CanESM2's."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from hydrofw import InputError
from hydrofw.inputs.loading import load
from hydrofw.manifest.reading import read_manifest
from hydrofw.scenarios.climates import load_climates
from project import RESERVOIR

COLUMNS = {"precipitation": {"variable": "p", "unit": "mm/d"}, "temperature": {"variable": "t", "unit": "degC"}}


def climates(project, **settings):
    manifest = read_manifest(project.manifest, settings)
    return load_climates(manifest, load(manifest.experiment))


def repeated(project, first, last, warming=0.0, wetting=1.0):
    """The run's six years over and over, so that a model's weather is known in advance."""
    days = pd.date_range(f"{first}-01-01", f"{last}-12-31", name="date")
    rows = ((days - project.table.index[0]).days % (6 * 365.25)).astype(int)
    return project.table[["p", "t"]].iloc[rows].set_axis(days) * [wetting, 1] + [0, warming]


def other_weather(file):
    columns = {name: {"column": each["variable"], "unit": each["unit"]} for name, each in COLUMNS.items()}
    return {"use": "stations", "stations": [{"file": file, "elevation_m": 500} | columns]}


def calendar(first, last, year_length):
    """Each day's year and day of the year, from which a reader's date can be told."""
    years, days = np.divmod(np.arange((last + 1 - first) * year_length), year_length)
    return years + first, days


def write_grid(path, first, last, year_length, **attributes):
    """Only the box at 46° N, 350° E has the day of the year, in tenths, as its temperature."""
    _, days = calendar(first, last, year_length)
    warmth = np.full((len(days), 2, 3), 300.0)
    warmth[:, 0, 1] = 263.15 + days / 10
    rain = np.broadcast_to(np.random.default_rng(0).exponential(3, len(days))[:, None, None], warmth.shape) / 86400
    axes, units = ("time", "lat", "lon"), f"hours since {first}-01-01"
    time = ("time", 24.0 * np.arange(len(days)) + 12, {"units": units, "calendar": f"{year_length}_day"})
    xr.Dataset(
        {"tas": (axes, warmth, {"units": "K"}), "pr": (axes, rain, {"units": "kg m-2 s-1"})},
        {"time": time, "lat": [46.0, 48], "lon": [348.0, 350, 352]},
        attributes,
    ).to_netcdf(path)


def test_the_runs_own_weather_made_colder_and_wetter_gives_its_flow(project):
    repeated(project, 2001, 2006, -3, 1.5).to_csv(project.folder / "biased.csv")
    scenarios = {"biased": {"forcing": other_weather("biased.csv")}}
    scenarios["raw"] = scenarios["biased"] | {"corrected": True, "temperature_change": 9.75}  # as if at 2,000 m
    run = project.run({"scenarios": scenarios, "projections": {"files": "biased.csv"} | COLUMNS})
    flow, own = run.table("scenarios/biased/gdm/discharge/outlet.csv")["gdm"], run.discharge("outlet")["gdm"]
    assert flow.to_numpy() == pytest.approx(own["2002":].to_numpy(), rel=0.06)
    assert run.table("scenarios/raw/gdm/discharge/outlet.csv")["gdm"].mean() > 1.1 * flow.mean()
    members = run.table("scenarios/members.csv").query("scenario == 'projection' and period == '2002 to 2006'")
    assert members["mean"].mean() == pytest.approx(own["2002":].mean(), rel=0.002)
    bias = run.table("scenarios/climates.csv").set_index("scenario").loc["projection"]
    assert bias[["temperature_bias", "precipitation_bias"]].tolist() == pytest.approx([-3, 50], abs=0.05)


def test_many_models_and_pathways_give_changes_and_their_spread(project):
    for model, bias, wetting in (("A_1", -4, 0.7), ("B&b", 5, 1.0), ("C", 1, 1.3)):
        repeated(project, 1995, 2006, bias, 2).to_csv(project.folder / f"{model}_historical.csv")
        for pathway, warming in (("low", 0), ("high", 3)):
            future = repeated(project, 2007, 2066, bias + warming, 2 * wetting)
            future.to_csv(project.folder / f"{model}_{pathway}.csv")
    posterior = {"calibration": {"evaluations": 3000, "members": 8}}
    run = project.run(posterior | {"projections": {"files": "{model}_{pathway}.csv"} | COLUMNS}, report=True)
    members = run.table("scenarios/members.csv")
    assert set(members["climate_model"]) == {"A_1", "B&b", "C"} and set(members["set"]) == set(range(1, 9))
    changes = run.table("scenarios/changes.csv").set_index(["scenario", "period", "figure"]).sort_index()
    high, low = (changes.loc[name, "2037 to 2066"] for name in ("high", "low"))
    assert high.loc["temperature", "change"] - low.loc["temperature", "change"] == pytest.approx(3, abs=0.01)
    assert low.loc["precipitation", "climate_sd"] == pytest.approx(30, rel=0.05)
    assert high.loc["glacier_km3", "change"] < low.loc["glacier_km3", "change"]
    assert low.loc["mean", "change_low"] < -15 < 15 < low.loc["mean", "change_high"]
    assert 2007 <= high.loc["peak_water_year", "value"] < 2030
    # Ice carries on from the run: the same until its end, whatever the pathway.
    volume = run.table("scenarios/course.csv").pivot(index="year", columns="scenario", values="glacier_km3")
    own = run.table("scenarios/annual.csv").query("set > 0").groupby("year")["glacier_km3"].median()
    assert volume.loc[:2006, "high"].to_numpy() == pytest.approx(own.to_numpy(), rel=1e-4)
    page = run.report.read_text(encoding="utf-8")
    assert "The choice of climate model matters more" in page and "B&amp;b" in page


def test_a_late_slice_has_the_ice_that_a_whole_series_leaves(project):
    whole = repeated(project, 2001, 2090)
    whole["t"] += np.clip(whole.index.year - 2004, 0, None) * 0.03
    whole.to_csv(project.folder / "m_whole.csv")
    whole.drop(whole["2007":"2060"].index).to_csv(project.folder / "m_slices.csv")
    whole["2061":].to_csv(project.folder / "late.csv")
    late = {"forcing": other_weather("late.csv"), "corrected": True}
    late["forcing"]["stations"][0]["elevation_m"] = 2000
    run = project.run({"projections": {"files": "m_{pathway}.csv"} | COLUMNS, "scenarios.late": late})
    volume = run.table("scenarios/course.csv").pivot(index="year", columns="scenario", values="glacier_km3")
    lost = volume.loc[2006] - volume.loc[2061]
    assert lost["whole"] > 0.3 * volume.loc[2006, "whole"]
    assert lost[["slices", "late"]].tolist() == pytest.approx([lost["whole"]] * 2, rel=0.1)
    peaks = run.table("scenarios/changes.csv").query("figure == 'peak_water_year'")
    assert peaks["scenario"].tolist() == ["whole"]
    assert "no weather from 2007-01-01 to 2060-12-31" in run.table("scenarios/climates.csv")["notes"][0]


def test_figures_are_those_of_the_daily_flow_against_the_run(project):
    fixed = project.twin({}) | {"scenarios.warm": {"temperature_change": 2, "years": 30}, "scenarios.same.years": 12}
    run = project.run(fixed)
    flow = run.table("scenarios/warm/gdm/discharge/outlet.csv")["gdm"]["2032":]
    own = run.discharge("outlet")["gdm"]["2002":]
    changes = run.table("scenarios/changes.csv").set_index(["scenario", "figure"])
    for figure, of in {
        "mean": lambda each: each.mean(),
        "q95": lambda each: each.quantile(0.05),
        "mean_annual_flood": lambda each: each.groupby((each.index.year + (each.index.month > 9)) % 5).max().mean(),
        "month_5": lambda each: each[each.index.month == 5].mean(),
    }.items():
        assert changes.loc[("warm", figure), "change"] == pytest.approx(100 * (of(flow) / of(own) - 1), abs=0.05)
    assert changes.loc[("same", "precipitation"), "change"] == pytest.approx(0, abs=0.1)


def test_a_change_by_a_year_is_that_of_the_years_around_it(project):
    change = {"temperature_change": 2, "precipitation_change": -10, "by": 2060}
    (climate,) = climates(project, scenarios={"later": change})
    assert [str(each) for each in climate.compared] == ["2058-01-01 to 2062-12-31"]
    forcing, own = climate.weather(), project.table["2002":"2006"]
    weather = pd.DataFrame({name: forcing[name].values[:, 0] for name in COLUMNS}, forcing.days)
    later = weather["2058":].mean()
    assert later.tolist() == pytest.approx([0.9 * own["p"].mean(), own["t"].mean() + 2], abs=0.01)
    assert weather["2031":"2035"]["temperature"].mean() == pytest.approx(own["t"].mean() + 1, abs=0.02)
    assert weather["2002":"2006"]["temperature"].to_numpy() == pytest.approx(own["t"].to_numpy())
    for year, message in ((2008, "give 2009 or later"), (2500, "limit of 411 years")):
        with pytest.raises(InputError, match=message):
            climates(project, scenarios={"later": change | {"by": year}})


def test_a_season_is_not_compared_with_whole_years(project):
    repeated(project, 2007, 2007)[:"2007-02"].to_csv(project.folder / "winter.csv")
    run = project.run({"scenarios.winter": {"forcing": other_weather("winter.csv"), "corrected": True}})
    assert set(run.table("scenarios/changes.csv")["figure"]) == {"month_1", "month_2", "glacier_km2", "glacier_km3"}


def test_a_model_without_a_batched_path_is_projected_too(project):
    pd.concat([repeated(project, 2001, 2006), repeated(project, 2007, 2012, 0, 1.2)]).to_csv(project.folder / "m.csv")
    settings = {"files": "m.csv", "corrected": True, "periods": [["2008-01-01", "2012-12-31"]]} | COLUMNS
    run = project.run(project.plugin(RESERVOIR) | {"models.gdm.use": "reservoir", "projections": settings})
    assert run.table("scenarios/changes.csv").set_index("figure").loc["mean", "change"] == pytest.approx(20, abs=0.5)


@pytest.mark.parametrize(("year_length", "july"), [(365, 181), (360, 179)])
def test_model_calendars_land_on_real_days(project, year_length, july):
    write_grid(project.folder / "a.nc", 2001, 2006, year_length, source_id="M", experiment_id="historical")
    write_grid(project.folder / "b.nc", 2007, 2040, year_length, source_id="M", experiment_id="ssp")
    years, days = calendar(2001, 2040, year_length)
    if year_length == 360:
        dates = [f"{year}-{day // 30 + 1:02}-{day % 30 + 1:02}" for year, day in zip(years, days, strict=True)]
    else:
        dates = [day for day in pd.date_range("2001", "2040-12-31").strftime("%Y-%m-%d") if day[5:] != "02-29"]
    table = pd.DataFrame({"date": dates, "p": days % 7, "t": days / 10 - 10})
    table.to_csv(project.folder / "c.csv", index=False)
    parts = table["date"].str.split("-", expand=True).set_axis(["year", "month", "day"], axis=1).astype(int)
    parts.join(table[["p", "t"]]).to_csv(project.folder / "d.csv", index=False)
    for settings in ({"files": "*.nc", "location": [-10.4, 46.2]}, *({"files": f"{n}.csv"} | COLUMNS for n in "cd")):
        (climate,) = climates(project, projections=settings | {"corrected": True})
        forcing = climate.weather()
        warmth = pd.Series(forcing["temperature"].values[:, 0], forcing.days)
        found = warmth[["2039-01-01", "2039-07-01", "2040-12-31"]].tolist()
        assert found == pytest.approx([-10, july / 10 - 10, (year_length - 1) / 10 - 10], abs=0.11)
        assert [str(each) for each in climate.compared] == ["2011-01-01 to 2040-12-31"]
        assert not any("no weather" in note for note in climate.notes)
        assert "location" not in settings or (climate.name, climate.climate_model) == ("ssp", "M")


def test_canesm2_keeps_its_warming(project, data):
    file = data / "climate" / "CanESM2_1950-2100.nc"
    place = xr.open_dataset(file).sel(location="Amos")  # left open, as in a notebook
    before, after = (place.sel(time=slice(*years)).mean() for years in (("2001", "2006"), ("2071", "2100")))
    for location in ("amos", [-77, 48]):
        (climate,) = climates(project, projections={"files": file, "location": location})
        assert (climate.name, climate.climate_model) == ("rcp85", "CanESM2") and "tasmax stands in" in climate.notes[0]
        future = climate.weather().during(climate.compared[-1])
        warming = future["temperature"].values.mean() - project.table["t"][:"2006"].mean()
        assert warming == pytest.approx(float(after["tasmax"] - before["tasmax"]), abs=0.15)
    with pytest.raises(InputError, match="holds 3 series"):
        climates(project, projections={"files": file})
    with pytest.raises(InputError, match=r"km from \[8, 46\]"):
        climates(project, projections={"files": file, "location": [8, 46]})


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda t: t["2004":], {}, "shares 3.0 years .* corrected = true"),
        (lambda t: t[t.index.day == 1], {}, "give daily values"),
        (lambda t: t.add([0, 273]), {}, "likely kelvin"),
        (lambda t: t / [86400, 1], {}, "likely a flux"),
        (lambda t: t.assign(p=t["p"].mask(t.index == "2010-05-05", 1e20)), {}, r"1e\+20 on 2010-05-05"),
        (lambda t: t, {"periods": [["2030-01-01", "2059-12-31"]]}, "does not fill 2030"),
        (lambda t: t, {"models": ["Q"]}, "no 'Q'"),
        (lambda t: t, {"temperature": {"variable": "tas", "unit": "K"}}, "no 'tas'"),
        (lambda t: t, {"temperature": {"variable": "t"}}, "a table states no unit"),
        (lambda t: t[:"2001-06"], {}, "share no whole year"),
    ],
)
def test_unusable_series_are_refused(project, change, settings, message):
    change(repeated(project, 2001, 2012)).to_csv(project.folder / "m.csv")
    with pytest.raises(InputError, match=message):
        climates(project, projections={"files": "m.csv"} | COLUMNS | settings)


def test_other_weather_without_common_years_is_refused(project):
    repeated(project, 2070, 2075).to_csv(project.folder / "late.csv")
    with pytest.raises(InputError, match=r"scenarios.late: .* shares 0.0 years"):
        climates(project, scenarios={"late": {"forcing": other_weather("late.csv")}})


def test_pathways_that_the_pattern_does_not_tell_apart_are_refused(project):
    for warming in (1, 2):
        repeated(project, 2001, 2012, warming).to_csv(project.folder / f"rcp{warming}.csv")
    with pytest.raises(InputError, match=r"rcp1.csv and .*rcp2.csv give different 't'"):
        climates(project, projections={"files": "rcp*.csv"} | COLUMNS)


def test_an_ensemble_too_large_for_memory_is_refused(project):
    with pytest.raises(InputError, match=r"1,000 members at 1 gauges .* limit of 100,000,000 flows"):
        climates(project, calibration={"members": 1000}, scenarios={"far": {"years": 300}})


def test_the_limits_on_series_and_years(project):
    for model in range(201):
        (project.folder / f"m{model}_ssp.csv").touch()
    with pytest.raises(InputError, match="201 series; the limit is 200"):
        climates(project, projections={"files": "{model}_{pathway}.csv"})
    for first in (2001, 2410):
        repeated(project, first, first + 5).to_csv(project.folder / f"long{first}.csv")
    with pytest.raises(InputError, match="from 2001 to 2415; the limit is 411 years"):
        climates(project, projections={"files": "long*.csv"} | COLUMNS)
