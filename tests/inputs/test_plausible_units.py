"""Wrong units are refused by name, and extreme basins are not."""

import numpy as np
import pytest

from hydrofw import InputError
from hydrofw.quality.units import refuse_implausible
from hydrofw.testing import bands, seasons, station


def judge(rain=1.0, warmth=(1.0, 0.0), pet=1.0, flow=3.0, **basin):
    """On 86.4 km², m³/s are mm/d. The unscaled weather brings about 4.3 mm/d."""
    basin = bands(**basin)
    rains, warmths, pets = (each.values[:, 0] for each in seasons(basin).variables.values())
    forcing = station(basin, rain * rains, warmth[0] * warmths + warmth[1], pet * pets)
    observed = flow * pets[:, None] / pets.mean()
    observed[::7] = np.nan
    refuse_implausible(basin, forcing, observed)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"flow": 3000}, '"L/s"'),
        ({"flow": 3000, "ice": 0.8}, '"L/s"'),
        ({"flow": 50, "rain": 0.2}, '"L/s"|"ft3/s"'),
        ({"flow": 3 * 35.3}, '"ft3/s"'),
        ({"flow": 0.003}, '"m3/s"'),
        ({"flow": 0.02 * 4.3}, "more water is missing than can evaporate"),
        ({"rain": 1 / 24, "flow": 19 * 4.3 / 24, "ice": 0.35}, '24 times too small.*"m/h"'),
        ({"rain": 0.2, "flow": 19 * 0.86, "ice": 0.8}, "check the area"),
        ({"warmth": (1, 273.15)}, 'kelvin; declare unit = "K"'),
        ({"warmth": (1, -273.15)}, '"degC"'),
        ({"warmth": (1.8, 32)}, '"degF"'),
        ({"warmth": (1.8, 17), "ice": 0.3}, 'on the glaciers.*"degF"'),
        ({"rain": 1 / 25.4}, '"in"'),
        ({"warmth": (10, 0)}, '"0.1 degC"'),
        ({"rain": 1e-3}, 'metres; declare unit = "m"'),
        ({"rain": 1 / 86400}, "kg m-2 s-1"),
        ({"rain": 1000}, "more than anywhere"),
        ({"rain": 24}, "more than anywhere"),
        ({"pet": 1e-3}, 'likely "m"'),
        ({"area_km2": 5e6, "flow": 0.2}, "m², not km²"),
    ],
)
def test_a_wrong_unit_is_named(mistake, message):
    with pytest.raises(InputError, match=message) as refusal:
        judge(**mistake)
    assert len(refusal.value.problems) == 1


@pytest.mark.parametrize(
    "basin",
    [
        pytest.param({"flow": 6.5, "ice": 0.5}, id="glacier"),
        pytest.param({"rain": 0.12, "flow": 4, "ice": 0.3}, id="dry valley station below glaciers"),
        pytest.param({"rain": 0.02, "flow": 0.0002, "warmth": (1, 27), "pet": 5}, id="desert"),
        pytest.param({"rain": 7, "flow": 28, "warmth": (0.3, 20)}, id="monsoon"),
        pytest.param({"rain": 0.15, "flow": 0.4, "warmth": (2.5, -25), "pet": 0.1}, id="polar"),
    ],
)
def test_an_extreme_basin_passes(basin):
    assert judge(**basin) is None
