"""What run.json says of where a run came from."""

import platform
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from hydrofw.contracts.digest import file_digest, files_of
from hydrofw.contracts.period import Period
from hydrofw.contracts.sources import ReadsFiles
from hydrofw.inputs.loading import Data
from hydrofw.manifest.reading import Manifest
from hydrofw.manifest.structuring import options_of
from hydrofw.quality.findings import by_action
from hydrofw.store.record import FORMAT
from hydrofw.store.whereabouts import relative_path

LIBRARIES = ("hydrofw", "numpy", "pandas", "numba", "keras", "tensorflow", "pymoo", "pyflwdir")


def provenance(manifest: Manifest, data: Data, folder: Path) -> dict[str, Any]:
    span, days = data.periods.span, data.forcing.days
    periods = {"warm_up": Period(days[0].item(), days[days < span.days[0]][-1].item())} | data.periods.scored
    counts = {period: np.isfinite(data.observed_in(period)).sum(axis=0) for period in data.periods.scored}
    installed = {name: found.version for name in LIBRARIES for found in metadata.distributions(name=name)}
    paths, forcing = [*manifest.files.values()], manifest.experiment.forcing
    if isinstance(forcing, ReadsFiles) and "files" not in options_of(type(forcing)):
        paths += forcing.files
    return {
        "format": FORMAT,
        "name": manifest.experiment.name,
        "seed": manifest.experiment.seed,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "manifest": {
            "path": str(manifest.path),
            "relative_path": relative_path(manifest.path, folder),
            "text": manifest.text,
            "set": manifest.overrides,
            "only": manifest.only,
        },
        "periods": {name: [str(period.start), str(period.end)] for name, period in periods.items()},
        "gauges": {
            name: {
                "area_km2": float(data.basin.gauge_area[at] / 1e6),
                "observed_days": {period: int(count[at]) for period, count in counts.items()},
            }
            for at, name in enumerate(data.gauges)
        },
        "metrics": {
            name: {key: str(getattr(metric, key)) for key in ("label", "number_format") if hasattr(metric, key)}
            for name, metric in manifest.metrics.items()
        },
        "notes": [*data.basin.notes, *data.forcing.notes, *_gaps(data, counts), *manifest.broken],
        "quality": by_action(data.findings),
        "packages": {"python": platform.python_version()}
        | installed
        | {plugin.supplier: plugin.version for plugin in manifest.plugins.values() if plugin.version},
        "inputs": {str(file): file_digest(file) for path in paths for file in files_of(path)},
    }


def _gaps(data: Data, counts: dict[str, Any]) -> list[str]:
    notes = []
    for at, gauge in enumerate(data.gauges):
        days = {period: (counts[period][at], len(span)) for period, span in data.periods.scored.items()}
        partial = [f"{seen:,} of {whole:,} {period} days" for period, (seen, whole) in days.items() if seen < whole]
        if partial and np.isfinite(data.observed[:, at]).any():
            unused = " No process model is calibrated to this gauge." * (not days.get("calibration", [0])[0])
            notes.append(f"Gauge {gauge} has usable discharge on {' and '.join(partial)}.{unused}")
    return notes
