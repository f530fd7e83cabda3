"""Listing the basins that the [[basins]] tables of a manifest name."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
from attrs import frozen

from hydrofw.batches.gauged import GaugedBasin
from hydrofw.batches.jobs import plan_jobs
from hydrofw.batches.stacks import StackedSite, stacked_sites
from hydrofw.contracts.digest import files_of
from hydrofw.contracts.errors import InputError, Problems
from hydrofw.contracts.sources import RecognisableDataset
from hydrofw.inputs.loading import load
from hydrofw.manifest.reading import read_manifest
from hydrofw.manifest.structuring import options_of
from hydrofw.manifest.training import OWN_KEYS, Collection, TrainingPlan, for_runs
from hydrofw.registry import discover

MOST_BASINS = 20_000


@frozen
class ManifestSite:
    name: str
    region: str
    manifest: Path
    settings: Mapping[str, object]
    reserved: bool = False

    @property
    def title(self) -> str:
        return self.name

    def overrides(self) -> Mapping[str, object]:
        return self.settings

    def load(self) -> GaugedBasin:
        """Without its models, which may name the file that is still to be trained."""
        unused = dict.fromkeys([*OWN_KEYS, "models", "combiners", "calibration"])
        data = load(read_manifest(self.manifest, {**self.settings, **unused}).experiment)
        return GaugedBasin(data.basin, data.forcing, data.observed, data.periods.calibration, data.periods.test)


Site = ManifestSite | StackedSite
"""Where a basin's data are: a plain value, which is sent to a worker. One that is `reserved` is never trained on.

Training takes it from `load`, and a batch runs a manifest with its `overrides`.
"""


def list_sites(plan: TrainingPlan, manifest: Path, overrides: Mapping[str, str]) -> list[Site]:
    sites: list[Site] = []
    problems = Problems()
    for at, collection in enumerate(plan.basins):
        with problems.gather(f"basins.{at}"):
            sites += _sites(collection, plan, manifest, for_runs(overrides))
    uses = Counter((site.region, site.name) for site in sites)
    if twice := [f"{name} of {region}" for (region, name), count in uses.items() if count > 1]:
        problems.append(f"basins: {twice[0]} comes twice; list it once, or give the collections different regions")
    problems.raise_any()
    if not 0 < len(sites) <= MOST_BASINS:
        raise InputError(f"basins: found {len(sites):,}; give from 1 to {MOST_BASINS:,}")
    return sites


def _sites(collection: Collection, plan: TrainingPlan, manifest: Path, shared: Mapping[str, str]) -> Sequence[Site]:
    if collection.files:
        if not (files := files_of(collection.files)):
            raise InputError(f"there is no file {collection.files}; paths are relative to the manifest")
        periods = collection.periods.scored if collection.periods else None
        return [site for file in files for site in stacked_sites(file, collection.region, periods)]
    if collection.folder:
        assert collection.periods
        region = collection.region or collection.folder.name
        return [
            ManifestSite(name, region, manifest, {"forcing": forcing, "periods": collection.periods.named, **shared})
            for name, forcing in _providers(collection.folder, plan.plugins).items()
        ]
    assert collection.manifest
    region = collection.region or (collection.table or collection.manifest).stem
    jobs = plan_jobs([collection.manifest], {}, collection.table)
    return [ManifestSite(job.name, region, job.manifest, {**job.overrides(), **shared}) for job in jobs]


def _providers(folder: Path, plugins: Sequence[Path]) -> dict[str, dict[str, object]]:
    """The [forcing] table of each basin in a data set, named by the required options that tell it from the others."""
    files, kinds = sorted(filter(Path.is_file, folder.rglob("*"))), discover(plugins).named("forcing")
    known: dict[str, Any] = {
        use: each.factory for use, each in kinds.items() if issubclass(each.factory, RecognisableDataset)
    }
    tables: dict[str, dict[str, object]] = {}
    for use, kind in known.items():
        found = [attrs.asdict(each, filter=lambda _, own: own is not None) for each in kind.recognise(folder, files)]
        required = [key for key, field in options_of(kind).items() if field.default is attrs.NOTHING]
        varied = [key for key in required if len({each[key] for each in found}) > 1]
        for options in found:
            tables.setdefault(" ".join(str(options[key]) for key in varied) or folder.name, {"use": use} | options)
    if not tables:
        raise InputError(f"{folder}: no data set is there; give the top folder of one of: {', '.join(known)}")
    return tables
