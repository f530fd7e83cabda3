"""The variable and the unit that a heading, a file name or a description states."""

import re
from collections.abc import Sequence
from typing import cast

from hydrofw.io.units import Quantity, find_unit

OTHER = "other"
"""A variable that no model reads, such as snow depth or a quality flag."""
_WORDS = {
    OTHER: r"flags?|cd|quality|qc|std|count|hours|(?<!and )snow\w*|snwd|swe|hs|sca|ndsi\d*|schnee\w*|neige|nieve"
    r"|dew\w*|soil|skin|apparent|(water|sea|ground|lake) temp\w*|convective|large scale|actual|aet|stage|level|storage"
    r"|снег\w*|pressure|humidity|rh|wind\w*|radiation|[sr]rad|vp|sun\w*",
    "pet": r"pet|pev|pe|etp|et[0o]|ep|epot|evspsblpot|(pot\w*|ref\w*) ?(evap\w*|et|verdunstung)|evapotranspiration",
    "discharge": r"discharge|(stream|in|out)?flows?|runoff|abfluss|durchfluss"
    r"|q ?(obs|sim|mean|med|moy|min|max|avg|day|daily|mm\w*|m3\w*|ls|cms|cfs)?"
    r"|d[ée]bit|caudal|vaz[ãa]o|portata|00060|расход|приток|\w*流量\w*",
    "precipitation": r"pr[eé]c[iı]?p\w*|prcp|prec?(tot\w*)?|pcp|ppt|rain(fall|f)?|p ?(tot\w*|sum|obs|mm\w*)?|pr|tp"
    r"|pp|rrr?|rhires|niederschlag\w*|pluie|lluvia|chuva|pioggia|осадки|\w*降[水雨]\w*",
    "temperature": r"(air|luft|mean|avg|min|max)?temp\w*|t(a|as|air|abs|emp)?(2m?)?(mean|avg|ave|moy|med(ia)?|min|max)?"
    r"|t[gmnx]|температура|\w*气温\w*",
    "lai": "lai|leaf area",
}
"""Tried in this order."""
_EXTREMES = {"min": r"\b([qt]|tas|temp)?min|\btn\b|\bмин", "max": r"\b([qt]|tas|temp)?max|\btx\b|\bмакс"}
_OTHER_UNITS = r"[(\[] *([hk]?pa|mbar|%|m/s|g/kg|[wj] ?/? ?m.*) *[)\]]"


def words(text: str) -> str:
    """In lower case and one space apart, without what stands in brackets: `meanTemp_2m (C)` is `mean temp 2m`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[].*?([)\]]|$)", " ", text))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def variable_of(*labels: str) -> str | None:
    """The manifest's name for what the first label that can be understood describes, or `OTHER`."""
    if re.search(_OTHER_UNITS, "".join(labels), re.IGNORECASE):
        return OTHER
    plain = [words(label) for label in labels]
    found = (name for label in plain for name, pattern in _WORDS.items() if re.search(rf"\b({pattern})\d*\b", label))
    variable = next(found, None)
    extremes = [name for name, pattern in _EXTREMES.items() if any(re.search(pattern, label) for label in plain)]
    if variable and extremes:
        return f"temperature_{extremes[0]}" if variable == "temperature" else OTHER
    return variable


def quantity_of(variable: str) -> Quantity:
    return cast(Quantity, variable.partition("_")[0])


def unit_in(headings: Sequence[str], quantity: Quantity) -> str | None:
    """From a row of units, from brackets, or from the end of a name such as `flow_m3_s` or `Qls`."""
    name, *others = headings
    endings = [name[found.end() :] for found in re.finditer(r"[_ ,.-]|^[QqPp](?=..)", name)]
    if quantity == "discharge":  # Q_in is an inflow, and Q_m a mean.
        endings = [ending for ending in endings if words(ending) not in ("in", "m")]
    for spelling in (*re.findall(r"[(\[](.*?)[)\]]", name), *others, *endings):
        spelling = re.sub(r"(?i)^(m3|ft3|l|mm)_?(?:per_)?(s|d|day|h)$", r"\1/\2", spelling.strip("()[] "))
        if unit := find_unit(spelling, quantity):
            return unit.name
    return None


def flow_unit_in(text: str) -> str | None:
    """The unit of volume per time in a text, if it names just one."""
    units = (find_unit(word.strip("."), "discharge") for word in re.split(r"[\s()\[\],;:=]+", text))
    names = {unit.name for unit in units if unit and not unit.depth}
    return names.pop() if len(names) == 1 else None
