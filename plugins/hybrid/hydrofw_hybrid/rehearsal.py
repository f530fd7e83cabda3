"""Years of made-up weather with the base model's flows, on which a network practises before it meets a short record."""

import numpy as np
from attrs import evolve

from hydrofw import DAYS_PER_YEAR, Forcing, Training

YEARS = 10
SHORT_RECORD_DAYS = 5 * 365
SPELL_DAYS = 20
WARMING, WETTING = 1.0, 0.2
"""Standard deviations of the changes made to each spell and, again, to each year: in °C, and of the log of a factor."""


def rehearsal(training: Training, base: str, seed: int) -> Training | None:
    """Nothing if the record is long enough to do without, or if the base cannot run under other weather."""
    known = np.isfinite(training.target)
    if not training.rerun or known.any(axis=1).sum() >= SHORT_RECORD_DAYS or len(training.inputs.forcing.days) < 365:
        return None
    forcing = made_up(training.inputs.forcing, np.random.default_rng(seed))
    members = training.rerun(forcing)
    target = np.where(known.any(axis=0), members[base].discharge, np.nan)
    target[:365] = np.nan  # the warm-up
    inputs = evolve(training.inputs, forcing=forcing, members=members)
    return Training(inputs, target, np.full(target.shape, np.nan)) if np.isfinite(target).any() else None


def made_up(forcing: Forcing, random: np.random.Generator) -> Forcing:
    """The years before the forcing, pieced together from its spells of the same season, each a little changed."""
    day = np.arange(-round((YEARS + 1) * DAYS_PER_YEAR), 0)
    spell, year, available = (day - day[0]) // SPELL_DAYS, (day - day[0]) // 365, len(forcing.days) // 365
    shift = random.integers(-10, 11, spell[-1] + 1) + DAYS_PER_YEAR * random.integers(0, available, spell[-1] + 1)
    rows = ((day + shift[spell]) % (available * DAYS_PER_YEAR)).astype(int) % len(forcing.days)
    values = {name: variable.values[rows] for name, variable in forcing.variables.items()}
    warming, wetting = random.normal(size=(2, spell[-1] + 1))[:, spell] + random.normal(size=(2, year[-1] + 1))[:, year]
    values["temperature"] = values["temperature"] + WARMING * warming[:, None]
    values["precipitation"] = values["precipitation"] * np.exp(WETTING * wetting[:, None])
    return forcing.with_values(forcing.days[0] + day, values)
