"""Reading a file of priors, as strictly as a manifest."""

import tomllib
from pathlib import Path

from hydrofw.contracts.errors import InputError, located
from hydrofw.contracts.parameters import Priors
from hydrofw.io.arrays import read_arrays
from hydrofw.manifest.structuring import Structurer
from hydrofw.physics.regionalisation import RegionalPriors


def read_priors(path: Path) -> Priors | RegionalPriors:
    """From a .npz file that `hydrofw train` wrote, or from TOML whose keys are the fields of `Priors`."""
    if path.suffix.lower() == ".npz":
        return read_regional_priors(path)
    with located(str(path)):
        try:
            document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(f"{error}; give a TOML file of priors in UTF-8, or a .npz file") from None
        priors: Priors = Structurer(path.parent).build(Priors, document, "")
    return priors


def read_regional_priors(path: Path) -> RegionalPriors:
    arrays = read_arrays(path)
    with located(str(path)):
        return RegionalPriors.of(arrays)
