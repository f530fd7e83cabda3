"""A basin as one .npz file."""

import json
import math
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from hydrofw.contracts.basin import Basin, Gauge, Grid
from hydrofw.io.arrays import read_arrays
from hydrofw.io.files import replacing


def save_basin(basin: Basin, path: Path) -> None:
    fields = attrs.asdict(basin)
    fields |= {f"grid_{name}": value for name, value in (fields.pop("grid") or {}).items()}
    arrays: dict[str, Any] = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    with replacing(path) as scratch:
        np.savez(scratch, **arrays, plain=json.dumps({name: fields[name] for name in fields if name not in arrays}))


def load_basin(path: Path) -> Basin:
    fields: dict[str, Any] = dict(read_arrays(path, "delete it", largest=math.inf))
    plain = json.loads(fields.pop("plain").item())
    fields |= {name: tuple(value) if isinstance(value, list) else value for name, value in plain.items()}
    grid = {name.removeprefix("grid_"): fields.pop(name) for name in list(fields) if name.startswith("grid_")}
    fields["gauges"] = tuple(Gauge(**gauge) for gauge in fields["gauges"])
    return Basin(**fields, grid=Grid(**grid) if grid else None)
