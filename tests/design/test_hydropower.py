"""Hydropower against an example worked by hand."""

import numpy as np
import pandas as pd
import pytest

from hydrofw import InputError
from hydrofw.design.hydropower import forecast_energy, plant_tables
from hydrofw.design.sampling import Years
from hydrofw.manifest.plants import Plant

CURVE = ((0.2, 0.7), (0.6, 0.9), (1.0, 0.8))
PLANT = Plant(gauge="intake", head_m=100, design_flow=10, efficiency=CURVE, environmental_flow=1)
# River  turbines  efficiency  MW = 0.00981 × 100 × turbines × efficiency
#  2.5   0 (1.5 is under the lowest load)   0
#  5     4         0.8         3.1392
#  7     6         0.9         5.2974
#  30    10        0.8         7.848
QUARTERS = np.array([2.5, 5, 30, 7])


def tables(plant, flow, dates):
    years = Years.of(*[np.array([flow], float)] * 2, dates.to_numpy("datetime64[D]"), 46, np.random.default_rng(0))
    return plant_tables(plant, years)


def test_the_worked_example():
    dates = pd.date_range("2001-01-01", "2004-12-31")
    found = tables(PLANT, QUARTERS[dates.quarter - 1], dates)
    energy = 24 * (91 * 3.1392 + 92 * 7.848 + 92 * 5.2974) / 1000
    assert found["summary"]["value"].to_dict() == pytest.approx(
        {"capacity_mw": 7.848, "mean_gwh": energy, "p50_gwh": energy, "p90_gwh": energy, "firm_mw": 0}
        | {"plant_factor": energy / (7.848 * 8.766)}
    )
    assert found["annual"]["value"].to_dict() == pytest.approx(dict.fromkeys(range(2001, 2005), energy))
    assert found["monthly"]["value"][[1, 4, 7]].tolist() == pytest.approx([0, 3.1392 * 0.72, 7.848 * 0.744])
    # At 20 m³/s the loads are 0.075, 0.2, 1 and 0.3.
    doubled = 24 * 0.981 * (91 * 4 * 0.7 + 92 * 20 * 0.8 + 92 * 6 * 0.75) / 1000
    assert found["sizing"]["value"][[10, 20]].tolist() == pytest.approx([energy, doubled], rel=5e-3)


def test_p90_and_firm_power_are_those_of_the_dry_years():
    dates = pd.date_range("2000-10-01", "2019-09-30")
    plant = Plant(gauge="intake", head_m=100, design_flow=50, efficiency=1, environmental_flow=(0.5,) * 12)
    found = tables(plant, dates.year + (dates.month > 9) - 1999.5, dates)["summary"]["value"]
    # The turbines get 1, 2 … 19 m³/s in turn. Weibull's position of 10 % is the second of 19.
    assert found[["p90_gwh", "p50_gwh"]].tolist() == pytest.approx([2 * 0.981 * 8.766, 10 * 0.981 * 8.766])
    assert found["firm_mw"] == pytest.approx(0.981)


def test_one_water_year_has_a_mean_but_no_calendar_year():
    found = tables(PLANT, [7] * 365, pd.date_range("2000-10-01", "2001-09-30"))
    assert found["summary"]["value"]["mean_gwh"] == pytest.approx(5.2974 * 8.766)
    assert found["annual"].empty


def test_a_forecast_leaves_each_months_environmental_flow():
    plant = Plant(gauge="intake", head_m=100, design_flow=10, efficiency=CURVE, environmental_flow=(1, 3, *[0] * 10))
    rows = pd.DataFrame({"lead": [1, 2], "valid_date": pd.to_datetime(["2020-01-31", "2020-02-01"]), "best": True})
    rows = rows.assign(gauge="intake", discharge=7.0, q05=2.5, q95=30.0)
    found = forecast_energy({"mill": plant}, pd.concat([rows, rows.assign(best=False), rows.assign(gauge="other")]))
    expected = 24 * np.array([[5.2974, 0, 7.848], [3.1392, 0, 7.848]])
    assert found[["energy_mwh", "q05", "q95"]].to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"head_m": -5}, "plants.mill.head_m: found -5"),
        ({"design_flow": 0}, "plants.mill.design_flow: found 0"),
        ({"efficiency": 85}, "plants.mill.efficiency: found 85; give at most 1"),
        ({"efficiency": 0}, "plants.mill: efficiency: found 0"),
        ({"efficiency": []}, "plants.mill: efficiency: the list is empty"),
        ({"efficiency": [[1, 0.9], [0.5, 0.8]]}, "rising order"),
        ({"efficiency": [[0.5, 0.8], [1, 0.9]], "lowest_flow": 0.1}, "efficiency starts at 0.5"),
        ({"lowest_flow": 3}, "lowest_flow: found 3; give at most design_flow"),
        ({"environmental_flow": [1, 2]}, "environmental_flow: found 2 values"),
        ({"environmental_flow": -1}, "environmental_flow: found -1"),
        ({"gauge": "outlat"}, "plants.mill.gauge: there is no gauge 'outlat'; did you mean 'outlet'"),
    ],
)
def test_impossible_plants_are_refused_by_name(project, keys, message):
    with pytest.raises(InputError, match=message):
        project.run({"plants.mill": {"gauge": "outlet", "head_m": 100, "design_flow": 2} | keys})


def test_a_plants_name_must_make_a_folder(project):
    with pytest.raises(InputError, match="plants: 'a/b' cannot name a file"):
        project.run({"plants": {"a/b": {"gauge": "outlet", "head_m": 100, "design_flow": 2}}})


@pytest.mark.parametrize(
    ("key", "table"),
    [
        ("plants", {"gauge": "outlet", "head_m": 9, "design_flow": 2}),
        ("scenarios", {}),
        ("abstractions", {"demand": 1}),
    ],
)
def test_too_many_tables_are_refused(project, key, table):
    with pytest.raises(InputError, match=r"201 \w+ are over the limit of 200"):
        project.run({key: {f"t{at}": table for at in range(201)}})
