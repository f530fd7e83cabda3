"""Design figures and climate."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from manual.reader import FILE_HEAD, QUICK, ROOT, parsed


@pytest.fixture
def six_years_at_the_site(reader, gletsch):
    for block in parsed((ROOT / "docs/no-gauge.md").read_text(encoding="utf-8")):
        if head := FILE_HEAD.match(block.content):
            Path(head[2]).write_text(block.content.replace("[2001-01-01,", "[2015-01-01,"), encoding="utf-8")


@pytest.fixture
def design_figures_page(reader, six_years_at_the_site):
    def a_wetter_climate_yields_more():
        future = reader.names["wanted"]["future"].unstack()
        assert len(future) == 3 and (future["warm-wet"] > future["warm-dry"]).all()

    reader.add_options("hydrofw run", QUICK)
    reader.after("import hydrofw", a_wetter_climate_yields_more)


@pytest.fixture
def climate_page(reader, six_years_at_the_site):
    """The climate model is synthetic: the site's last twelve years over and over, with steady warming."""

    def the_glaciers_shrink():
        ice = reader.names["wanted"].query("figure == 'glacier_km2'").set_index("scenario")["change"]
        assert ice[["mid-century", "ssp245"]].max() < -10

    weather, days = pd.read_csv("weather.csv", index_col=0), pd.date_range("2009-01-01", "2075-12-31", name="time")
    rain, warmth = np.resize(weather["2009":], (len(days), 2)).T
    variables = {"pr": (rain, "mm/d"), "tas": (warmth + np.linspace(0, 3, len(days)), "degC")}
    Path("cmip6").mkdir()
    for name, (values, unit) in variables.items():
        series = xr.DataArray(values, [days], name=name, attrs={"units": unit})
        for pathway, years in (("historical", slice("2014")), ("ssp245", slice("2015", None))):
            series.sel(time=years).to_netcdf(f"cmip6/{name}_day_Synthetic_{pathway}_r1.nc")
    weather["2019":].to_csv("other.csv")
    reader.add_options("hydrofw run", f"{QUICK} --only gdm")
    reader.after("import hydrofw", the_glaciers_shrink)
