"""A run's weather and discharge as one .npz file, so that the folder serves without the files it was made from."""

import math
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.forcing import Forcing, Variable
from hydrofw.io.arrays import read_arrays


def save_inputs(forcing: Forcing, observed: Floats, path: Path, **labels: Any) -> None:
    arrays: dict[str, Any] = {
        f"{name}.{field}": value
        for name, variable in forcing.variables.items()
        for field, value in attrs.asdict(variable).items()
    }
    arrays |= {"days": forcing.days, "observed": observed, "reanalysis": forcing.reanalysis}
    np.savez(path, allow_pickle=False, **arrays, **labels)


def load_inputs(path: Path, remedy: str = "`hydrofw run` makes it again") -> tuple[Forcing, Floats]:
    arrays = read_arrays(path, remedy, math.inf)
    try:
        variables = {}
        for name in (key.removesuffix(".names") for key in arrays if key.endswith(".names")):
            fields: dict[str, Any] = {field: arrays[f"{name}.{field}"] for field in attrs.fields_dict(Variable)}
            variables[name] = Variable(**fields | {"names": tuple(fields["names"].tolist())})
        return Forcing(arrays["days"], variables, reanalysis=bool(arrays.get("reanalysis"))), arrays["observed"]
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{path}: it is damaged; {remedy}") from None
