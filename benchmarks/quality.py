"""The quality control on real basins: what it leaves out of sound records, and what it makes of injected faults."""

import argparse
import tempfile
import time
from collections import Counter
from contextlib import suppress
from datetime import date
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from attrs import evolve, frozen

import hydrofw
from harness import DATA, show
from hydrofw import Basin, Forcing, InputError, Period, band_basin, day_of_year
from hydrofw.io.spells import runs
from hydrofw.manifest.experiment import Periods
from hydrofw.manifest.quality import Quality
from hydrofw.physics.evaporation import oudin
from hydrofw.quality.control import control
from hydrofw.testing.synthetic import station

BANDS = 20


@frozen(eq=False)
class Case:
    """One basin, with a year of warm-up. Flow is in m³/s."""

    name: str
    basin: Basin
    elevation: float
    periods: Periods
    table: pd.DataFrame

    @property
    def forcing(self) -> Forcing:
        days, (rain, air) = self.table.index.to_numpy("datetime64[D]"), self.table[["p", "t"]].to_numpy().T
        pet = oudin(air, day_of_year(days), self.basin.latitude)
        return station(self.basin, rain, air, pet, self.elevation, str(days[0]))

    def control(self):
        return control(self.basin, self.forcing, self.table[["q"]].to_numpy(), self.periods, Quality())

    def simulate(self):
        """GDM's flow, as `hydrofw run` calibrates it."""
        with tempfile.TemporaryDirectory() as scratch:
            folder, basin = Path(scratch), self.basin
            self.table.to_csv(folder / "series.csv", index_label="date")
            bands = {"elevation_m": basin.elevation, "area_km2": basin.area / 1e6}
            pd.DataFrame(bands | {"glacier_km2": basin.glacier * basin.area / 1e6}).to_csv(
                folder / "bands.csv", index=False
            )
            periods = "\n".join(f"{name} = [{span.start}, {span.end}]" for name, span in self.periods.scored.items())
            (folder / "basin.toml").write_text(
                MANIFEST.format(basin.latitude, self.elevation, periods), encoding="utf-8"
            )
            return hydrofw.run(folder / "basin.toml", folder / "out", report=False).discharge("outlet")["gdm"]


MANIFEST = """
basin = {{ bands = "bands.csv", latitude = {} }}
gauges.outlet.discharge = {{ file = "series.csv", column = "q", unit = "m3/s" }}
models.gdm.use = "gdm"
calibration.evaluations = 1500
[forcing]
use = "stations"
[[forcing.stations]]
file = "series.csv"
elevation_m = {}
precipitation = {{ column = "p", unit = "mm/d" }}
temperature = {{ column = "t", unit = "degC" }}
[periods]
{}
"""


@cache
def cases(role):
    return list(_cases(role))


def _cases(role):
    for file in sorted((DATA / "basins").glob("*.nc")):
        basins = xr.load_dataset(file)
        spans = {
            name: Period(*map(date.fromisoformat, basins.attrs[name].split("/"))) for name in ("calibration", "test")
        }
        periods = Periods(**spans)
        start = pd.Timestamp(periods.span.start)
        basins = basins.sel(time=slice(start - pd.DateOffset(years=1), str(periods.span.end)))
        values = {name: each.to_numpy() for name, each in basins.variables.items()}
        for at in np.flatnonzero(values["role"] == role):
            area, ice = values["area"][at], values["glacier_fraction"][at]
            heights = np.interp((np.arange(BANDS) + 0.5) * 100 / BANDS, values["percentile"], values["elevation"][at])
            glacier = np.clip(ice * BANDS - np.arange(BANDS)[::-1], 0, 1) * area / BANDS
            basin = band_basin(heights, area / BANDS, glacier, latitude=values["latitude"][at])
            flow = np.where(values["time"] < start, np.nan, values["discharge"][at] * area / 86.4)
            series = {"p": values["precipitation"][at], "t": values["temperature"][at], "q": flow}
            table = pd.DataFrame(series, values["time"], dtype=float)
            table = table.iloc[
                max(
                    runs(table[["p", "t"]].notna().all(axis=1).to_numpy()),
                    key=lambda run: run.stop - run.start,
                    default=slice(0),
                )
            ]
            if len(table) and table.index[0] < start and table["q"][: str(periods.calibration.end)].count() >= 365:
                yield Case(f"{file.stem} {values['basin'][at]}", basin, values["weather_elevation"][at], periods, table)


def sound_records(role):
    days, out, doubted, refused, count = 0, Counter(), Counter(), [], 0
    for case in cases(role):
        count += 1
        try:
            findings = case.control().findings
        except InputError:
            refused.append(case.name)
            continue
        days += case.table["q"].count()
        for each in findings:
            kind = f"{each.variable} {' '.join(each.reason.split()[: None if len(each.days) else 2])}"
            (out if each.action == "left out" else doubted)[kind] += len(each.days) if each.action == "left out" else 1
    show(f"{role}: refused of {count} basins {refused}", len(refused), "", "0" if role == "judge" else "")
    show(f"{role}: left out of {days:,} days", 100 * out.total() / days, "%", "under 0.1")
    for kind, number in out.most_common():
        show(f"  {kind}", number, "days")
    for kind, number in doubted.most_common():
        show(f"  doubted: {kind}", number, "basins")


def middle(table):
    return table["q"].dropna().index[table["q"].count() // 2]


def faults(case, random):
    """By name: the faulty case, and the days on which it differs, or None for the whole record."""
    table = case.table

    def changed(column, period, length, change):
        known = table["q"][str(period.start) : str(period.end)].dropna().index if period else table["q"].dropna().index
        days = known[-length:] if period is None else known[random.integers(max(len(known) - length, 1)) :][:length]
        faulty = table.copy()
        faulty.loc[days, column] = change(table.loc[days, column])
        return evolve(case, table=faulty), days

    def scaled(column, factor):
        return evolve(case, table=table.assign(**{column: table[column] * factor})), None

    calibration, test = case.periods.calibration, case.periods.test
    ratio = table["q"].mean() * 86.4e6 / case.basin.area.sum() / table["p"].mean()
    later = table.index > middle(table)
    monthly = table["q"].resample("MS").mean().reindex(table.index)
    return {
        "newest reading x100": changed("q", None, 1, lambda q: 100 * q),
        "newest reading 9999": changed("q", None, 1, lambda q: 9999),
        "newest reading in L/s": changed("q", None, 1, lambda q: 1000 * q),
        "newest 60 readings stuck": changed("q", None, 60, lambda q: q.iloc[0]),
        "newest rain 999": changed("p", None, 1, lambda p: 999),
        "a year of zero flow": changed("q", calibration, 365, lambda q: 0),
        "a year of zero rain": changed("p", calibration, 365, lambda p: 0),
        "one flow of 888": changed("q", calibration, 1, lambda q: 888),
        "one rain of 999": changed("p", calibration, 1, lambda p: 999),
        "a month in L/s": changed("q", calibration, 30, lambda q: 1000 * q),
        "9999 in the test years": changed("q", test, 3, lambda q: 9999),
        "runoff ratio 0.02": scaled("q", 0.02 / ratio),
        "runoff ratio 19": scaled("p", ratio / 19),
        "rating shift of 40 %": scaled("q", np.where(later, random.choice([0.6, 1.4]), 1)),
        "wrong sign of latitude": (evolve(case, basin=evolve(case.basin, latitude=-case.basin.latitude)), None),
        "monthly means": (evolve(case, table=table.assign(q=monthly)), None),
    }


NAMED_BY = {"runoff ratio": "runoff ratio", "rating shift": "shifts by", "wrong sign": "hemisphere"}


def caught(name, faulty, days, before):
    """Refused; or its last day and most others left out; or, for a whole record, newly named for what it is.

    A shift must be dated to within a year.
    """
    try:
        findings = faulty.control().findings
    except InputError:
        return True
    if days is None:
        words = next((words for start, words in NAMED_BY.items() if name.startswith(start)), "monthly")
        named = [each.reason for each in findings if words in each.reason and each.reason not in before]
        if named and words == "shifts by":
            dated = pd.Timestamp(named[0].partition("around ")[2][:7])
            return abs((dated - middle(faulty.table)).days) <= 365
        return bool(named)
    out = np.isin(days.to_numpy("datetime64[D]"), [day for f in findings if f.action == "left out" for day in f.days])
    return bool(out[-1] and out.mean() > 0.5)


def nse(case, simulated):
    observed = case.table["q"][str(case.periods.test.start) :].dropna()
    return 1 - ((simulated[observed.index] - observed) ** 2).sum() / ((observed - observed.mean()) ** 2).sum()


def injected(role, every, fit):
    """A fault that is not caught costs the change in the test NSE that the run reports."""
    rows = []
    for number, case in enumerate(cases(role)[::every]):
        if case.table["q"][str(case.periods.test.start) :].count() < 365:
            continue
        try:
            before = [each.reason for each in case.control().findings]
        except InputError:
            continue
        sound = None
        for name, (faulty, days) in faults(case, np.random.default_rng(number)).items():
            found, cost = caught(name, faulty, days, before), np.nan
            if fit and not found:
                sound = case.simulate() if sound is None else sound
                same_fit = days is not None and days[0].date() >= case.periods.test.start and name.count("rain") == 0
                cost = abs(nse(case, sound) - nse(faulty, sound if same_fit else faulty.simulate()))
            rows.append((name, found, found or cost < 0.01))
    table = 100 * pd.DataFrame(rows, columns=["fault", "caught", "caught or harmless"]).set_index("fault")
    print(table.groupby("fault", sort=False).mean().round(1))
    show(f"{role}: caught, of {len(table):,} faults", table["caught"].mean(), "%")
    if fit:
        show(f"{role}: caught, or costing under 0.01 of NSE", table["caught or harmless"].mean(), "%", "95")


def slips(role, every):
    """A misplaced decimal mark on one day in about each year, apart from the faults above."""
    rows = []
    for number, case in enumerate(cases(role)[::every]):
        days = case.table["q"].iloc[np.random.default_rng(number).integers(360) :: 360].pipe(lambda q: q[q > 0]).index
        fitted = case.periods.calibration.holds(days.to_numpy("datetime64[D]"))
        for factor in (10, 0.1):
            flow = case.table["q"].mask(case.table.index.isin(days), factor * case.table["q"])
            with suppress(InputError):
                observed = evolve(case, table=case.table.assign(q=flow)).control().observed[:, 0]
                rows += [(factor, *row) for row in zip(fitted, np.isnan(observed[flow.index.isin(days)]), strict=True)]
    for (factor, fitted), out in pd.DataFrame(rows).groupby([0, 1])[2]:
        show(
            f"{role}: left out of {len(out):,} slips of x{factor:g}, {'fitted' if fitted else 'later'}",
            100 * out.mean(),
            "%",
        )


def speed():
    """On forty years, made of one basin's twenty twice over."""
    case = next(each for each in cases("judge") if each.name.startswith("switzerland"))
    table = pd.concat([case.table, case.table[366:]])
    table.index = pd.date_range(table.index[0], periods=len(table))
    periods = evolve(case.periods, test=Period(case.periods.test.start, table.index[-1].date()))
    arguments = case.basin, evolve(case, table=table).forcing, table[["q"]].to_numpy(), periods, Quality()
    started = time.process_time()
    control(*arguments)
    show("the control of 40 years at one gauge, CPU time", time.process_time() - started, "s", "0.2")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--role", choices=["train", "judge"], default="judge")
    parser.add_argument("--every", type=int, default=1, help="inject faults into every nth basin only")
    parser.add_argument("--no-fits", action="store_true", help="do not fit GDM to the faults that were not caught")
    options = parser.parse_args()
    sound_records(options.role)
    injected(options.role, options.every, not options.no_fits)
    slips(options.role, options.every)
    speed()
