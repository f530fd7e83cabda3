"""A whole run, from the manifest to the report."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import pandas as pd

from hydrofw.contracts.digest import digest
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.period import DAYS_PER_YEAR, Period
from hydrofw.contracts.screen import SILENT, Screen
from hydrofw.inputs.loading import load
from hydrofw.io.files import inside
from hydrofw.manifest.reading import Manifest, read_manifest
from hydrofw.quality import findings
from hydrofw.runs.provenance import provenance
from hydrofw.store.consent import remember
from hydrofw.store.folder import Folder
from hydrofw.store.ledger import Ledger
from hydrofw.store.run import Run

SUBFOLDERS = ("design", "discharge", "forecasts", "models", "operations", "scenarios", "study", "weather")


def run(
    manifest: Path | str,
    out: Path | str | None = None,
    only: Sequence[str] = (),
    overrides: Mapping[str, object] | None = None,
    *,
    report: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    screen: Screen = SILENT,
) -> Run:
    """Do what `hydrofw run` does. Overrides map dotted keys to values: numbers, words, lists, or TOML as text.

    A second run into the same folder reuses what is unchanged and resumes what was interrupted.
    Local `workers`, or those of a Dask `scheduler`, share the evaluations of models that have no batched path.
    """
    checked = read_manifest(manifest, overrides, only)
    experiment, root = checked.experiment, Path(out) if out else Path("runs", checked.path.stem)
    remember(experiment.plugins)
    with screen.task("reading the data"):
        data = load(experiment, screen)
        record = provenance(checked, data, root)
    for note in (*record["notes"], *findings.sentences(data.findings)):
        screen.say(note)
    fingerprint = digest(data, checked.code(), report, [record[key] for key in ("manifest", "inputs", "packages")])
    if created := _unchanged_since(root, fingerprint):
        screen.say(f"Nothing has changed since the run of {created}.")
        return Run(root)
    _refuse_to_overwrite(checked, data.gauges, root, report)
    from hydrofw.runs.stages import staged_run  # an unchanged run has no need of the stages' libraries

    with staged_run(checked, data, root, workers, scheduler, screen) as (folder, models, notes):
        if experiment.study.record_years:
            _study_record_length(checked, root, folder, screen)
        if checked.only:
            _keep_fuller_run(checked, root, folder, screen)
        record["notes"] += notes
        record |= {"models": {name: fitted.record for name, fitted in models.items()}, "fingerprint": fingerprint}
        _finish(record, folder, report, screen)
    return Run(root)


def _study_record_length(manifest: Manifest, root: Path, folder: Folder, screen: Screen) -> None:
    """Run again on the last years of the calibration period alone, each time in a run folder of its own."""
    whole = manifest.experiment.periods.calibration
    assert whole
    scores = {round(len(whole) / DAYS_PER_YEAR, 1): pd.read_csv(folder.root / "scores.csv", dtype=str)}
    for years in manifest.experiment.study.record_years:
        start = (pd.Timestamp(whole.end + timedelta(days=1)) - pd.DateOffset(years=years)).date()
        if start > whole.start:
            screen.say(f"The record-length study, with {years} year(s):")
            periods = {"calibration": Period(start, whole.end), "test": manifest.experiment.periods.test}
            left_out = dict.fromkeys(("study", "scenarios", "projections", "forecast", "sensitivity"))
            place = inside(root, f"study/{years}-years")
            overrides = {**manifest.overrides, "periods": periods, **left_out}
            run(manifest.path, place, manifest.only, overrides, report=False, screen=screen)
            scores[years] = pd.read_csv(place / "scores.csv", dtype=str)
    table = pd.concat(dict(sorted(scores.items())), names=["years"]).droplevel(1)
    tested = table[(table["period"] == "test") & table["lead"].isna()]
    folder.table("record_length.csv", tested.drop(columns="lead").astype({"value": float}))


def _refuse_to_overwrite(manifest: Manifest, gauges: Sequence[str], root: Path, report: bool) -> None:
    """By the names that are known before the long work. A user's file that is met later is set aside instead."""
    names = [*SUBFOLDERS, "run.json", "basin.npz", "inputs.npz", "scores.csv", "floods.csv", "differences.csv"]
    names += ["design.csv", *["plants", "plants.csv"] * bool(manifest.experiment.plants), "quality.csv"]
    places = ["discharge", "weather", *["forecasts"] * bool(manifest.experiment.forecast)]
    names += [f"{place}/{gauge}.csv" for place in places for gauge in gauges] + ["report.html"] * report
    taken = set(map(root.resolve().joinpath, names))
    for key, file in manifest.files.items():
        if taken & {file, *file.parents}:
            raise InputError(f"{key}: {file} lies where the results go; move it, or choose another --out")
    Ledger(root).refuse_strangers(names)


def _unchanged_since(root: Path, fingerprint: str) -> str | None:
    """When the folder's run was made, if it has this fingerprint and is in place and whole."""
    with suppress(InputError):
        stored = Run(root)
        if stored.source == root and Folder(root).recall("run.json", fingerprint) and Ledger(root).owns("run.json"):
            return str(stored.record["created"])
    return None


def _keep_fuller_run(manifest: Manifest, root: Path, folder: Folder, screen: Screen) -> None:
    """Daily forecasts stay with a run that has models which `--only` leaves out, until a whole run follows."""
    from hydrofw.runs.reopening import FULLER, forecasting_run

    try:
        earlier = forecasting_run(root)
        others, files = set(earlier.models) - set(manifest.models), earlier.record["files"]
    except InputError:
        return
    fuller = not earlier.record["manifest"]["only"] or set(manifest.models) <= set(earlier.models)
    if others and fuller and any(name.startswith("forecasts/") for name in files):
        needed = [name for name in files if name.startswith(("models/", "forecasts/", "basin.npz", "inputs.npz"))]
        for name in ("run.json", *needed):
            if (earlier.source / name).is_file():
                folder.copy(f"{FULLER}/{name}", earlier.source / name)
        screen.say(f"Daily forecasts stay with the run of {earlier.record['created']}, until one without --only.")


def _finish(record: dict[str, Any], folder: Folder, report: bool, screen: Screen) -> None:
    """The report is drawn from the finished folder, and then joins its list of files."""
    files = dict(folder.written)
    folder.json("run.json", record | {"files": files})
    if report:
        with screen.task("drawing the report"):
            from hydrofw.report.page import write_report

            (folder.root / "report.html").unlink(missing_ok=True)
            write_report(Run(folder.root))
        folder.keep("report.html")
        folder.json("run.json", record | {"files": files | {"report.html": folder.written["report.html"]}})
