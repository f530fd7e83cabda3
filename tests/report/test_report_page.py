import base64
import json
import re
from datetime import date
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from hydrofw import Grid, InputError, Period, Run
from hydrofw.basin.storage import save_basin
from hydrofw.contracts.digest import file_digest
from hydrofw.design.tables import series_tables
from hydrofw.evaluation.floods import flood_events
from hydrofw.evaluation.scoring import SCORE_COLUMNS, score_rows
from hydrofw.evaluation.significance import score_differences
from hydrofw.manifest.evaluation import Evaluation
from hydrofw.report import (
    answer,
    calibration,
    floods,
    forecasts,
    hydrographs,
    maps,
    notes,
    observations,
    overview,
    regime,
    verdict,
    water,
)
from hydrofw.report.excerpt import Excerpt
from hydrofw.report.figures import chart, log_axis, new_axes
from hydrofw.report.layout import Bullets, Chart, Group, Table, figure
from hydrofw.report.page import write_report
from hydrofw.report.scores import rating, score_table
from hydrofw.testing import synthetic
from hydrofw_evaluators import hydrofw_metrics
from project import RESERVOIR, score

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
PERIODS = {
    "calibration": Period(date(2001, 1, 1), date(2002, 12, 31)),
    "test": Period(date(2003, 1, 1), date(2005, 12, 31)),
}
DAYS = pd.DatetimeIndex(Period(date(2001, 1, 1), date(2005, 12, 31)).days, name="date")
TESTED = DAYS.year >= 2003
SEASON = 10 - 6 * np.cos(2 * np.pi * DAYS.day_of_year.to_numpy() / 365)
TRUTH = SEASON * np.random.default_rng(0).lognormal(0, 0.3, len(DAYS))


def noisy(spread, seed=1):
    return np.abs(TRUTH + np.random.default_rng(seed).normal(0, spread, len(DAYS)))


@pytest.fixture
def run_of(tmp_path):
    """A run folder from each gauge's columns. Its models have only the files given, like a stranger's plugin."""

    def make(gauges, periods=PERIODS, files=None, facts=None, ice=0, **record):
        metrics = {name: hydrofw_metrics()[name]() for name in ("nse", "r2")}
        tables, scores, events, differences, counts = dict(files or {}), [], [], [], {}
        for gauge, columns in gauges.items():
            flows = pd.DataFrame({"observed": TRUTH} | columns | {"climatology": SEASON}, DAYS)
            tables[f"discharge/{gauge}.csv"] = flows.assign(persistence=flows["observed"].shift().bfill())
            tables[f"weather/{gauge}.csv"] = pd.DataFrame({"precipitation": TRUTH}, DAYS)
            tables |= {f"design/{gauge}/{name}.csv": table for name, table in series_tables(flows, 46).items()}
            counts[gauge] = {"observed_days": {}}
            for name, period in periods.items():
                part = tables[f"discharge/{gauge}.csv"][str(period.start) : str(period.end)]
                counts[gauge]["observed_days"][name] = int(part["observed"].count())
                events.append(flood_events(part, gauge, period, Evaluation()).assign(gauge=gauge, period=name))
                differences.append(score_differences(part, period, 0).assign(gauge=gauge, period=name))
                for model in part.columns[1:]:
                    series = part["observed"].to_numpy(), part[model].to_numpy(), period.days
                    scores += score_rows(metrics, *series, model, gauge, name, None)
        tables["coverage.csv"] = pd.DataFrame(columns=["gauge", "lead"])
        tables["scores.csv"] = pd.DataFrame(scores, columns=SCORE_COLUMNS)
        tables |= {"floods.csv": pd.concat(events), "differences.csv": pd.concat(differences)}
        for name, table in tables.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            table.to_csv(tmp_path / name, index=table.index.name is not None)
        places = {gauge: band for band, gauge in enumerate(gauges)}
        save_basin(
            synthetic.bands(np.linspace(3000, 1000, len(gauges)), gauges=places, ice=ice),
            tmp_path / "basin.npz",
        )
        about = {"use": "theirs", "kind": "process", "members": [], "fit_seconds": 0, "notes": []} | (facts or {})
        record = {
            "format": 1,
            "name": "Synthetic",
            "seed": 0,
            "fingerprint": "",
            "created": "2025-01-01T00:00:00",
            "manifest": {"path": "basin.toml", "text": "", "set": {}, "only": []},
            "periods": {name: [str(period.start), str(period.end)] for name, period in periods.items()},
            "gauges": counts,
            "models": {model: about for columns in gauges.values() for model in columns if model != "observed"},
            "notes": [],
            "packages": {},
            "inputs": {},
            "files": {name: file_digest(tmp_path / name) for name in (*tables, "basin.npz")},
        } | record
        (tmp_path / "run.json").write_text(json.dumps(record), encoding="utf-8")
        return Run(tmp_path)

    return make


class Page(HTMLParser):
    def __init__(self, run):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        write_report(run)
        self.feed(run.report.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def within(blocks, kind):
    for block in blocks:
        yield from within(block.blocks, kind) if isinstance(block, Group) else [block] * isinstance(block, kind)


def findings(run):
    """Of a run with one gauge: the tone, the prose, and by purpose the advice and its evidence."""
    callout, table, *rest = verdict.verdict(run).blocks
    prose = [callout.headline, *callout.details, *(item for each in within(rest, Bullets) for item in each.items)]
    advice = {purpose: cell.text for purpose, cell, _ in table.rows}
    return callout.tone, " ".join(prose), advice, {purpose: text for purpose, _, text in table.rows}


def svg_text(address):
    return "".join(ElementTree.fromstring(base64.b64decode(address.split(",")[1])).itertext())


def test_the_verdict_tells_a_real_lead_from_luck(run_of):
    twin = np.where(np.arange(len(DAYS)) == 1000, noisy(0.5) + 3, noisy(0.5))
    tone, text, _, _ = findings(run_of({"weir": {"rough": noisy(2), "fine": noisy(0.5), "twin": twin}}))
    nse = 1 - ((noisy(0.5) - TRUTH)[TESTED] ** 2).mean() / TRUTH[TESTED].var()
    assert tone == "good"
    assert text.startswith("Usable for yearly volume, low flows and floods. Not checked for forecasts.")
    assert f"fine has the highest NSE, {nse:.3f}." in text
    for claim in ("clearly beats climatology", "clearly beats rough", "cannot be told apart from twin"):
        assert claim in text


def test_the_verdict_owns_up_to_a_model_that_fails_after_calibration(run_of):
    tone, text, _, evidence = findings(run_of({"weir": {"bucket": np.where(TESTED, 0.4, 1) * TRUTH}}))
    assert tone == "bad"
    for claim in ("Not usable for yearly volume, low flows and floods.", "clearly behind climatology", "poorly"):
        assert claim in text
    assert "bias −60.0 % (limit −15.0 %)" in evidence["Yearly volume"]
    assert "Q95 −60 % (limit −50 %)" in evidence["Low flows"]
    assert "annual peaks 60 % (limit 40 %)" in evidence["Floods"]


def test_a_high_nse_does_not_pass_low_flows_that_are_far_too_high(run_of):
    observed = TRUTH**2 / 10
    simulated = np.maximum(observed, 3)
    run = run_of({"weir": {"observed": observed, "bucket": simulated}})
    tone, text, advice, evidence = findings(run)
    seen, modelled = (np.sort(flows[TESTED])[:329].sum() for flows in (observed, simulated))
    assert run.scores.query("model == 'bucket'")["value"].min() > 0.99
    assert f"flows {100 * (modelled / seen - 1):+.0f} %" in evidence["Low flows"]
    assert list(advice.values()) == ["Use bucket", "Do not use", "Use bucket", "Not checked"]
    assert tone == "doubtful" and "Not usable for low flows." in text


def test_each_purpose_names_a_model_that_passes_it_whatever_its_nse(run_of):
    _, text, advice, _ = findings(run_of({"weir": {"wet": TRUTH + 1.7, "rough": noisy(2.2)}}))
    assert "wet has the highest NSE" in text
    assert (advice["Yearly volume"], advice["Floods"]) == ("Use rough", "Use wet")


@pytest.mark.parametrize(
    ("simulated", "purpose", "expected"),
    [
        (1.09 * TRUTH, "Yearly volume", "Use bucket"),
        (0.89 * TRUTH, "Yearly volume", "Use bucket with care"),
        (1.16 * TRUTH, "Yearly volume", "Do not use"),
        (TRUTH * np.select([DAYS.year == 2003, DAYS.year == 2004], [1.5, 0.5], 1), "Yearly volume", "Do not use"),
        (np.roll(TRUTH, 182), "Low flows", "Do not use"),
        (np.roll(TRUTH, 182), "Floods", "Do not use"),
        (np.roll(TRUTH, 2), "Floods", "Use bucket"),
        (np.minimum(TRUTH, 17), "Floods", "Do not use"),
    ],
    ids=["9 %", "11 %", "16 %", "years cancel", "lows out of season", "peaks out of season", "peaks late", "no peaks"],
)
def test_each_purpose_follows_from_its_own_scores(run_of, simulated, purpose, expected):
    assert findings(run_of({"weir": {"bucket": simulated}}))[2][purpose] == expected


def test_low_flows_are_judged_in_a_river_that_runs_dry(run_of):
    observed = np.maximum(TRUTH - 8, 0)
    for floor, expected in ((0.001, "Use bucket"), (0.5, "Do not use")):
        run = run_of({"wadi": {"observed": observed, "bucket": np.maximum(observed, floor)}})
        assert findings(run)[2]["Low flows"] == expected


@pytest.mark.parametrize(
    ("observed", "expected", "reason"),
    [
        (DAYS.month.isin([6, 7, 8, 9]), "Not checked", "in 8 of the 12 calendar months"),
        (DAYS.day == 1, "Not checked", "has 36 observed days"),
        (DAYS.year < 2004, "Use bucket with care", "Only 365 days"),
    ],
    ids=["summers", "spot gaugings", "one year"],
)
def test_few_days_do_not_prove_even_a_perfect_model(run_of, observed, expected, reason):
    _, _, advice, evidence = findings(
        run_of({"weir": {"observed": np.where(observed, TRUTH, np.nan), "bucket": TRUTH}})
    )
    for purpose in ("Yearly volume", "Low flows", "Floods"):
        assert advice[purpose] == expected and reason in evidence[purpose]


@pytest.mark.parametrize(
    ("periods", "observed"),
    [
        ({"calibration": Period(date(2001, 1, 1), date(2005, 12, 31))}, TRUTH),
        (PERIODS, np.where(TESTED, np.nan, TRUTH)),
    ],
    ids=["no test period", "no observations in it"],
)
def test_a_fit_is_not_passed_off_as_skill(run_of, periods, observed):
    tone, text, _, _ = findings(run_of({"weir": {"observed": observed, "bucket": noisy(0.5)}}, periods))
    assert tone == "doubtful" and text.startswith("Usable with care for yearly volume, low flows and floods.")
    assert "in the calibration period" in text
    assert "a fit and not skill" in text


def balances(errors, start="{}-10-01", end="{}-09-30", years=1):
    """A table of observations.csv, with a measured mass balance for each error in mm."""
    rows = [(start.format(2002 + at), end.format(2002 + at + years), error) for at, error in enumerate(errors)]
    table = pd.DataFrame(rows, columns=["start", "end", "error"]).assign(observed=-800)
    table["simulated"] = table["observed"] + table.pop("error")
    return {"models/bucket/observations.csv": table.assign(name="stakes", variable="mass_balance", period="test")}


@pytest.mark.parametrize(
    ("files", "expected", "words"),
    [
        ({}, "Not checked", "No mass balance"),
        (balances([100, -200, 400]), "Use bucket", "+100 mm a year; mean absolute error 233 mm"),
        (balances([700, 700, 700]), "Do not use", "+700 mm a year (limit +600"),
        (balances([1200, -1200, 0]), "Use bucket with care", "799 mm (aim 500 mm)"),
        (balances([2000], years=10), "Use bucket", "+200 mm a year; mean absolute error 200 mm"),
        (balances([0, 0, 0], end="{}-04-30"), "Not checked", "5 of the 12"),
    ],
    ids=["none", "close", "biased", "scattered", "geodetic", "winters"],
)
def test_glaciers_are_judged_by_their_mass_balance_alone(run_of, files, expected, words):
    _, _, advice, evidence = findings(run_of({"weir": {"bucket": TRUTH}}, files=files, ice=0.3))
    assert advice["Glaciers"] == expected and words in evidence["Glaciers"]


def hindcast(shares, weather="none", covered=0.9):
    """At each lead, the model's error is that share of persistence's, which is 1 m³/s."""
    outside = np.arange(TESTED.sum()) >= covered * TESTED.sum()
    days = {"valid_date": DAYS[TESTED], "observed": TRUTH[TESTED], "q05": 99 * outside, "q95": 100, "weather": weather}
    tables = [
        pd.DataFrame(days).assign(model=model, lead=lead, discharge=TRUTH[TESTED] + error)
        for lead, share in shares.items()
        for model, error in {"bucket": share, "persistence": 1, "climatology": 3}.items()
    ]
    return {"forecasts/weir.csv": pd.concat(tables)}


@pytest.mark.parametrize(
    ("files", "expected", "words"),
    [
        (hindcast({1: 0.5, 3: 0.9, 5: 1.1, 7: 0.5}), "Use bucket", "holds up to 3 d"),
        (hindcast({1: 0.5}, "observed"), "Use bucket with care", "knew the coming weather"),
        (hindcast({1: 1.2}), "Do not use", "baseline −0.44 (limit 0.00)"),
        (hindcast({1: 0.5}, covered=0.6), "Do not use", "baseline 0.75; coverage of the 90 % band 60 % (limit 80 %)"),
    ],
)
def test_forecasts_must_beat_the_baselines_with_a_fair_band(run_of, files, expected, words):
    _, _, advice, evidence = findings(run_of({"weir": {"bucket": TRUTH}}, files=files))
    assert advice["Forecasts"] == expected and words in evidence["Forecasts"]


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ((0.81, 0.86, -4.9), "very good"),
        ((0.8, 1, 0), "good"),
        ((0.9, 0.9, -10), "satisfactory"),
        ((0.55, 0.6, 0), "not satisfactory"),
        ((np.nan, 1, 1), ""),
    ],
)
def test_the_rating_is_the_lowest_that_any_score_earns(scores, expected):
    assert rating(*scores) == expected


def test_the_rating_does_not_depend_on_the_metrics_listed(run_of):
    table = score_table(run_of({"weir": {"sound": TRUTH, "wet": 1.12 * TRUTH}}), "weir", "test")
    assert [row[-1] for row in table.rows] == ["very good", "satisfactory", "baseline", "baseline"]


def test_a_metric_is_headed_as_it_describes_itself_or_else_by_name(run_of, project):
    plain = score_table(run_of({"weir": {"bucket": TRUTH}}), "weir", "test")
    assert plain.header == ["Model", "nse", "r2", "Daily fit"]
    settings = {"models.gdm.use": "reservoir", "calibration.evaluations": 100, "evaluation.metrics": ["pbias"]}
    run = project.run(project.plugin(RESERVOIR) | settings)
    table = score_table(run, "outlet", "test")
    assert table.header == ["Model", "NSE", "Bias (%)", "Daily fit"]
    assert table.rows[0][2].text == f"{score(run, metric='pbias'):+.1f}".replace("-", "−")


def test_gauges_without_observations_or_without_a_model_still_get_a_page(run_of):
    gauges = {
        "ungauged": {"observed": np.nan, "physical": TRUTH, "learned": np.nan},
        "unserved": {"physical": np.nan, "learned": np.nan},
        "dry": {"observed": 0.0, "physical": 0.0, "learned": 0.0},
        "007": {"physical": noisy(1), "learned": noisy(2)},
    }
    text = Page(run_of(gauges)).text
    assert "no observed discharge at ungauged" in text
    assert text.count("Not checked for yearly volume, low flows, floods and forecasts.") == 3
    assert "physical has the highest NSE, 0.9" in text


def test_a_run_without_any_discharge_claims_nothing(run_of):
    text = Page(run_of({"outlet": {"observed": np.nan, "bucket": TRUTH}})).text
    assert "no observed discharge at outlet" in text
    assert "NSE" not in text


def test_the_page_is_offline_and_users_text_stays_text(run_of):
    attack, model = "<script>alert(1)</script>", "_$x^$ 长江 & co"
    manifest = {"path": attack, "text": f"</pre>{attack}", "set": {"name": attack}, "only": []}
    run = run_of({"a&b": {model: noisy(1)}}, name=attack, notes=[attack], manifest=manifest, inputs={attack: "0"})
    page = Page(run)
    assert "script" not in page.tags
    assert page.text.count(attack) == 7
    assert all(address.startswith(("data:", "#")) for address in page.addresses)
    assert any("Discharge" in svg_text(address) for address in page.addresses if address.startswith("data:image"))
    assert model in [key.label for key in regime.regime(run).blocks[0].keys]


def test_an_axis_label_is_neither_markup_nor_mathematics():
    label = r"<b>$\nonsense^$</b> 长江"
    assert label in svg_text(chart(new_axes(label), "title").image)


def test_each_of_ten_models_keeps_a_colour_of_its_own(run_of):
    run, found = run_of({"weir": {f"model{index}": noisy(3 - index / 4) for index in range(10)}}), set()
    for build in (hydrographs.hydrographs, regime.regime, floods.floods):
        keys = [key for each in within(build(run).blocks, Chart) for key in each.keys]
        found |= {(key.label, key.colour) for key in keys if key.label in run.models}
    assert len(found) == len({colour for _, colour in found}) == 10


def test_forecasts_of_a_dry_river_have_no_skill_to_draw(run_of):
    run = run_of({"weir": {"bucket": TRUTH}})
    rows = pd.DataFrame({"model": ["bucket", "persistence"], "metric": "nse", "lead": 1, "value": np.nan})
    assert forecasts.skill_chart(run, forecasts.by_lead(run, rows, "nse"), "nse").keys == []


def test_each_flood_class_has_a_panel_and_its_errors(run_of):
    *panels, table = floods.floods(run_of({"weir": {"bucket": 1.1 * TRUTH}})).blocks
    assert len(panels) == len(table.rows) == 3
    assert {tuple(cell.text for cell in row[3:]) for row in table.rows} == {("+10.0", "10.0", "0.0", "100", "+10.0")}


def test_components_show_their_shares_even_when_one_is_negative(run_of):
    parts = pd.DataFrame({"rain": 0.75 * TRUTH, "mystery": 0.5 * TRUTH, "correction": -0.25 * TRUTH}, DAYS)
    run = run_of({"weir": {"bucket": TRUTH, "plain": TRUTH}}, files={"models/bucket/components/weir.csv": parts})
    (drawn,) = within(water.components(run).blocks, Chart)
    assert [key.label for key in drawn.keys] == ["rain 75 %", "mystery 50 %", "correction −25 %"]


def test_snow_that_piles_up_is_reported(run_of):
    series = pd.DataFrame({"swe": 10 * SEASON + 50 * (DAYS.year - 2001)}, DAYS)
    (drawn,) = water.balance(run_of({"weir": {"bucket": TRUTH}}, files={"models/bucket/series.csv": series})).blocks
    assert "bucket +50.0" in drawn.caption


def test_failures_bounds_and_the_trade_off_are_shown(run_of):
    files = {
        "models/bucket/parameters.csv": pd.DataFrame(
            {"name": ["melt", "delay"], "value": [9, 2], "low": 1, "high": 9, "free": True, "at_bound": [True, False]}
            | {"unit": "", "description": ""}
        ),
        "models/bucket/convergence.csv": pd.DataFrame({"evaluations": [1, 40], "nse": [0.2, 0.9], "rmse": [9, 3]}),
        "models/bucket/pareto.csv": pd.DataFrame({"chosen": [True, False], "nse": [0.9, 0.8], "rmse": [3, 2]}),
    }
    facts = {"optimiser": "nsga2", "evaluations": 90, "failed": 4, "stopped": "", "objectives": {"nse": 0.9, "rmse": 3}}
    run = run_of({"weir": {"bucket": TRUTH}}, files=files, facts=facts)
    failed, bound = notes.notes(run).blocks[0].items
    assert failed.startswith("bucket: 4 of 90 evaluations")
    assert bound.startswith("bucket: melt ended at a bound")
    assert [row[0].flagged for row in calibration.parameters(run).blocks[1].blocks[0].rows] == [True, False]
    assert [each.title for each in within(calibration.calibration(run).blocks, Chart)] == [
        "Convergence: nse",
        "Convergence: rmse",
        "bucket: trade-off between objectives",
    ]


def test_other_observations_are_scored(run_of):
    pairs = pd.DataFrame(
        {"name": "stakes", "variable": "mass_balance", "period": "test", "end": ["2003-09-30", "2004-09-30"]}
        | {"observed": [-1000, -500], "simulated": [-300, -600]}
    )
    run = run_of({"weir": {"bucket": TRUTH}}, files={"models/bucket/observations.csv": pairs})
    assert [cell.text for cell in observations.observations(run).blocks[-1].rows[0][3:]] == ["2", "−750", "300", "500"]


@pytest.mark.parametrize(
    ("value", "form", "text"),
    [(np.nan, "", "–"), (0.01234, "", "0.0123"), (99.97, "", "100"), (-2345.6, "", "−2,346"), (-0.01, "+.1f", "0.0")],
)
def test_numbers_in_print(value, form, text):
    assert figure(value, form) == text


@pytest.mark.parametrize(("step", "height_km"), [(1000, 1), (3281, 1), (0.018, 2)], ids=["metres", "feet", "degrees"])
def test_a_map_is_to_scale_in_any_unit(step, height_km):
    grid = Grid("", (step, 0, 0, 0, -step, 0), (1, 8), np.zeros(8, dtype=int), np.arange(8))
    basin = synthetic.bands(np.linspace(3000, 2000, 8), area_km2=height_km, latitude=60, grid=grid)
    assert maps.aspect(basin, grid) == pytest.approx(height_km)
    assert maps.box_width_km(basin, grid) == pytest.approx(1)
    assert " km" in svg_text(maps.basin_map(basin, grid).image)


def test_of_many_gauges_five_are_detailed_and_any_other_gets_a_page_of_its_own(run_of, cli):
    gauges = {f"g{at}": {"bucket": (1 + at / 20) * TRUTH} for at in range(7)}
    figures = pd.DataFrame({"figure": ["mean", "q95"], "value": [10, 2], "low": [8, 1], "high": [13, 3]})
    run = run_of(gauges | {"spot": {"observed": np.nan, "bucket": TRUTH}}, files={"design/spot/summary.csv": figures})
    verdicts, flows = within(overview.overview(Excerpt(run.folder)).blocks, Table)
    nse = 1 - ((0.3 * TRUTH[TESTED]) ** 2).mean() / TRUTH[TESTED].var()
    assert [(row[0], row[2].text) for row in flows.rows] == [("spot", "10.0 (8.00 to 13.0)")]
    assert [row[0] for row in verdicts.rows] == list(gauges)[::-1]
    assert [verdicts.rows[0][at].text for at in (3, 5)] == [f"{nse:.2f}", "Do not use"]
    assert [each.title for each in regime.regime(Excerpt(run.folder)).blocks] == ["g0", "g1", "g2", "g3", "g4"]
    assert cli("report", run.folder, "g6")[0] == 0
    page = (run.folder / "report-g6.html").read_text(encoding="utf-8")
    assert "bias +30.0 %" in page and "Flows at g0" not in page
    with pytest.raises(InputError, match="no gauge 'g7'"):
        write_report(run, "g7")


def test_twelve_gaugings_are_drawn_as_points_and_earn_no_rating(run_of):
    observed = np.where((DAYS.day == 1) & (DAYS.year == 2001), TRUTH, np.nan)
    run = run_of({"weir": {"observed": observed, "bucket": TRUTH}})
    _, scores = within(verdict.verdict(run).blocks, Table)
    assert [(row[0].text, row[-1]) for row in scores.rows] == [("bucket", "")]
    assert "test period in" not in findings(run)[1]
    assert all("single reading" in [key.label for key in each.keys] for each in hydrographs.hydrographs(run).blocks)
    assert [key.label for each in regime.regime(run).blocks for key in each.keys] == ["bucket", "bucket"]


def test_a_basin_unlike_the_others_is_not_promised_their_errors(run_of):
    note = "Gauge weir is unlike the training basins, so its interval is wider: relief is 6,000 m."
    run = run_of({"weir": {"bucket": TRUTH}}, facts={"use": "recommended", "members": ["bucket"], "notes": [note]})
    warning = answer.expectation(run, "weir")
    assert (warning.tone, warning.details) == ("doubtful", [note])


def test_ticks_stand_where_their_values_are_drawn():
    axes = new_axes()
    axes.plot([0, 10], [1, 100], color="#123456")
    axes.set_ylim(1, 1000)
    log_axis(axes)
    elements = list(ElementTree.fromstring(base64.b64decode(chart(axes, "").image.split(",")[1])).iter())
    line = next(each.get("d") for each in elements if "#123456" in each.get("style", ""))
    *_, x, y = map(float, re.findall(r"[\d.]+", line))
    across, up = ({each.text: each for each in elements if each.get("text-anchor") == end} for end in (None, "end"))
    assert (float(across["10"].get("x")), float(up["100"].get("y")) - 3) == pytest.approx((x, y), abs=0.15)
