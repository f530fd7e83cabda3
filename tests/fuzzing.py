"""Damaged tables and manifests, each made from one random generator. benchmarks/fuzz.py tries many more than the tests.

A trial gives "read" or "refused", and raises for anything else: a wrong value, a warning, or an error other than an
InputError that says where.
"""

import csv
import io
import re
import warnings
import zipfile
from datetime import date, timedelta
from functools import cache

import openpyxl
import pandas as pd

from hydrofw import InputError
from hydrofw.io import Column, Record, Source
from hydrofw.manifest.reading import read_manifest
from hydrofw.manifest.schema import manifest_schema
from hydrofw.registry import discover
from project import MANIFEST

DATES = [
    ["%Y-%m-%d"], ["%d/%m/%Y"], ["%m/%d/%Y"], ["%d.%m.%y"], ["%Y%m%d"], ["%d-%b-%Y"], ["%Y-%m-%d 07:00"],
    ["%Y-%m-%dT00:00+01:00"], ["%Y", "%m", "%d"], ["%Y", "%j"], ["%d.%m.%Y", "09:00"],
]  # fmt: skip
HEADINGS = {"%Y": "year", "%m": "month", "%d": "day", "%j": "doy", "09:00": "time"}
TITLES = [[], [["Rhône at Gletsch"], []], [["Station:", "2268"], ["Exported:", "2024-03-05"]], [["# made by hand"]]]
SCRAPS = [
    *"\"',;|\t #-+.:/eE0159x%\\()=?\r\n\0\x1a\x85\u2028\ufeff\u00a0²٣é年", "NA", "nan", "inf", "1e999", "-0",
    "9" * 400, "24:00", "2001-02-30", "0000-00-00", "9999-12-31", "date", "q", '""', " " * 3000, "1," * 3000,
    "1 " * 3000, "(" * 3000,
]  # fmt: skip
VALUES = [
    "0", "-1", "1", "2", "0.5", "1e308", "1e-308", "nan", "-inf", "9" * 30, "9" * 400, "9" * 5000, "true", '""',
    '"?"', '"x"', '"."', '"~nobody"', '"/"', '"*"', '"[a"', '"\\u0000"', f'"{"é" * 300}"', '"gdm"',
    '"nse"', '"outlet"', '"recommended"', '"flow.csv"',
    "[]", "[[]]", "[0]", "[1, 2]", '["gdm"]', '["?"]', "[{}]", "{}", "{ a = 1 }", "{ use = 1 }", '{ use = "gdm" }',
    '{ "" = {} }', "0001-01-01", "9999-12-31", "2003-01-01T00:00:00Z", "12:00:00", "[0001-01-01, 9999-12-31]",
    "[1000-01-01, 1000-01-01]", "[2003-01-01, 2003-01-01]",
]  # fmt: skip


def table_trial(random, folder):
    """A record in a random form must be read rightly, and then stand damage."""
    rows, truth = _rows(random)
    separator, text = random.choice(",;\t| "), io.StringIO()
    if separator != "," and random.random() < 0.5:
        rows = [[cell.replace(".", ",") if re.fullmatch(r"\d+\.\d+", cell) else cell for cell in row] for row in rows]
    csv.writer(text, delimiter=separator, lineterminator=random.choice(["\n", "\r\n"])).writerows(rows)
    file, encoding = folder / "flow.csv", random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    file.write_bytes(text.getvalue().encode(encoding))
    assert not _differences(flow_in(file, "q"), truth)
    return damage_trial(random, file, text.getvalue(), encoding, "q", truth)


def damage_trial(random, file, text, encoding, column, truth):
    """Damage to a line may change its own day, the next line's and one that it now names, but no other."""
    lines, count = text.splitlines(keepends=True), random.randint(1, 3)
    for _ in range(count):
        at = random.choice([random.randrange(len(lines)), random.randrange(8), -1])
        lines[at] = _damaged(random, lines[at], SCRAPS)
    file.write_bytes("".join(lines).encode(encoding, "replace"))
    try:
        found = flow_in(file, column)
    except InputError as error:
        return _refused(error, file.name)
    if found.empty:  # A run refuses a gauge without values.
        return "refused"
    assert len(wrong := _differences(found, truth)) <= 3 * count, f"{len(wrong)} days differ, from {wrong[0]}"
    return "read"


def workbook_trial(random, folder):
    """The damage is to the bytes of the file, or to one of the parts within it."""
    rows, book, packed = _rows(random)[0], openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append([float(cell) if re.fullmatch(r"\d+(\.\d+)?", cell) else cell for cell in row])
    if random.random() < 0.1:
        book.active[random.choice(["XFD1", "A1048576", "XFD1048576", "Z9000"])] = "x"
    book.save(packed)
    file = folder / "flow.xlsx"
    with zipfile.ZipFile(packed) as whole, zipfile.ZipFile(file, "w") as archive:
        chosen = random.choice([*whole.namelist(), *["xl/worksheets/sheet1.xml"] * 10])
        for name in whole.namelist():
            part = whole.read(name).decode()
            archive.writestr(name, _damaged(random, part, SCRAPS) if name == chosen else part)
    if random.random() < 0.2:
        file.write_bytes(_damaged(random, file.read_bytes(), [b"\0", b"\xff" * 4]))
    try:
        flow_in(file, "q")
    except InputError as error:
        return _refused(error, file.name)
    return "read"


def manifest_trial(random, folder, text=MANIFEST):
    """Odd values under keys that exist, or damage to the text. The folder holds the files of a `Project`."""
    keys = random.choices(_keys(), k=random.choice([0, 1, 1, 1, 3]))
    overrides = {key: value for steps in keys for key, value in _settings(random, steps)}
    for _ in range(0 if overrides else random.randint(1, 3)):
        text = _damaged(random, text, [*SCRAPS, *VALUES, *"[]{}"])
    (file := folder / "damaged.toml").write_text(text, encoding="utf-8", newline="")
    try:
        with warnings.catch_warnings(action="error"):
            read_manifest(file, overrides)
    except InputError as error:
        return _refused(error, ":")
    return "read"


def flow_in(file, column):
    with warnings.catch_warnings(action="error"):
        return Record(Source(file=file)).daily(Column(column=column, unit="m3/s"), "discharge").dropna()


def _rows(random):
    """The cells of a table, and the record that they hold."""
    start, spelling = date(2003, 1, 1) + timedelta(random.randrange(900)), random.choice(DATES)
    days = [start + timedelta(day) for day in range(random.choice([45, 45, 500]))]
    values = [random.randrange(1, 10**5) / 100 if random.random() < 0.95 else None for _ in days]
    others = random.sample(["level", "note"], random.randrange(3))
    rows = [*random.choice(TITLES), [*(HEADINGS.get(part, "date") for part in spelling), "q", *others]]
    for day, value in zip(days, values, strict=True):
        beside = {"level": f"{random.random():.2f}", "note": random.choice(["A", "e", "ice"])}
        rows.append([*map(day.strftime, spelling), f"{value:.2f}" if value else "NA", *map(beside.get, others)])
    return rows, pd.Series(values, pd.DatetimeIndex(days), dtype=float).dropna()


def _damaged(random, text, scraps):
    """With a scrap put in, or in place of a few characters; or with those left out or repeated."""
    at, length = random.randrange(len(text) + 1), random.choice([0, 1, 1, 2, 12])
    middle = random.choice([random.choice(scraps), random.choice(scraps), text[:0], 2 * text[at : at + length]])
    return text[:at] + middle + text[at + length :]


def _differences(found, truth):
    found, truth = found.align(truth)
    return list(found.index[~((found - truth).abs() < 1e-9)])


def _refused(error, place):
    assert all(place in problem and len(problem) < 2000 for problem in error.problems), str(error)[:2500]
    return "refused"


@cache
def _keys():
    """For each key of the schema: the plugins to name on the way as (key, name), and then (key, None)."""
    schema = manifest_schema(discover())

    def walk(node, key, uses):
        if not isinstance(node, dict) or key.count(".") > 4:
            return
        if "$ref" in node:
            node = schema["definitions"][node["$ref"].rpartition("/")[2]]
        if key and key != "plugins":
            yield *uses, (key, None)
        for each in (*node.get("allOf", ()), *node.get("anyOf", ())):
            name = each.get("if", {}).get("properties", {}).get("use", {}).get("const")
            yield from walk(each["then"], key, (*uses, (f"{key}.use", name))) if name else walk(each, key, uses)
        for name, each in node.get("properties", {}).items():
            yield from walk(each, f"{key}.{name}".lstrip("."), uses)
        yield from walk(node.get("additionalProperties"), f"{key}.{'outlet' if key == 'gauges' else 'gdm'}", uses)
        yield from walk(node.get("items"), f"{key}.0", uses) if key == "forcing.stations" else ()

    return list(dict.fromkeys(walk(schema, "", ())))


def _settings(random, steps):
    return [(key, name or random.choice(VALUES)) for key, name in steps]
