"""Tables as people save them."""

import csv
import io
from datetime import date, timedelta

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hydrofw import InputError, Period
from hydrofw.io import Series, limits, read_discharge, read_table

START = date(2003, 12, 20)
DAYS = [START + timedelta(day) for day in range(40)]
DATE_SPELLINGS = [
    "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y", "%Y/%m/%d", "%Y%m%d", "%d-%b-%Y",
    "%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", "%d%b%Y", "%Y-%m-%d 00:00:00", "%Y-%m-%dT12:00:00Z",
    "%d.%m.%Y 07:00", "%m/%d/%Y 12:00 AM", "%Y-%m-%dT00:00:00+01:00", "%Y年%m月%d日",
]  # fmt: skip


@pytest.fixture
def flow(tmp_path):
    def read(text, days=3, start=date(2001, 1, 13), **options):
        (tmp_path / "flow.csv").write_text(text, encoding="utf-8")
        source = Series(file=tmp_path / "flow.csv", **{"column": "q", "unit": "m3/s"} | options)
        return read_discharge(source, 86.4e6, Period(start, start + timedelta(days - 1)))

    return read


@settings(max_examples=80)
@given(
    values=st.lists(st.none() | st.integers(0, 10**6).map(lambda each: each / 100), min_size=40, max_size=40),
    separator=st.sampled_from(",;\t| "),
    decimal=st.sampled_from(".,"),
    spelling=st.sampled_from(DATE_SPELLINGS),
    gap=st.sampled_from(["", "NA", "-9999", "-999.0", "#N/A", "-"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    heading=st.sampled_from(["Débit m³", " DÉBIT M³ ", "débit_m3"]),
    title=st.sampled_from([[], [["Rhône at Gletsch"], []], [["Station:", "2268"], ["Exported:", "2024-03-05"]]]),
    units=st.booleans(),
    footer=st.sampled_from([[], [["", "", ""], []], [[], ["Source: the gauge keeper"]]]),
    rows=st.permutations(range(40)),
    columns=st.permutations(range(3)),
)
def test_any_saved_form_reads_as_the_clean_one(
    tmp_path_factory, values, separator, decimal, spelling, gap, encoding, ending, heading, title, units, footer, rows,
    columns,
):  # fmt: skip
    values[0] = 0.25
    gap = gap or ("NA" if separator == " " else "")
    cells = [gap if value is None else f"{value:.2f}" for value in values]
    lines = [["Date", heading, "level"], *([["-", "m3/s", "m"]] if units else [])]
    lines += [[DAYS[row].strftime(spelling), cells[row].replace(".", decimal), f"1{decimal}5"] for row in rows]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending)
    writer.writerows([*title, *([line[column] for column in columns] for line in lines), *footer])
    file = tmp_path_factory.getbasetemp() / "form.csv"
    file.write_bytes(text.getvalue().encode("utf-8" if "年" in spelling else encoding))
    found = read_discharge(Series(file=file, column="Débit m³", unit="m3/s"), 1, Period(DAYS[0], DAYS[-1]))
    np.testing.assert_array_equal(found, np.array(values, dtype=float))


@pytest.mark.parametrize(
    "text",
    [
        "Year,Month,Day,Q\n2001,1,13,1.5\n2001,1,14,2.5\n2001,1,15,1234",
        "q;Tag;Monat;Jahr\n1,5;13;Jan;2001\n2,5;14;Jan;2001\n1.234;15;Jan;2001",
        "year doy q\n2001  13     1.5\n2001  14     2.5\n2001  15  1234.0",
        'date,q\n2001-01-13,1.5\n14 Jan 2001,2.5\n2001/1/15,"1,234.0"',
        "date;q\n13.1.2001;1,5\n14.1.2001;2,5\n15.1.2001;1 234,0",
        "year, month, day, q\n2001, 1, 13, 1.5\n2001, 1, 14, 2.5\n2001, 1, 15, 1234",
        "date,q\n36904,1.5\n36905,2.5\n36906,1234",
        "# date,q\n2001-01-13,1.5\n\n# moved the gauge\n2001-01-14,2.5\n2001-01-15,1234\nTotal,1238",
        "date,q\n2001-01-13,1.5\ndate,q\n2001-01-14,2.5\n2001-01-14,2.5\n2001-01-15,\n2001-01-15,1234",
        "sep=;\ndate;q;;\n2001-01-13 ; 1.5;;\n2001-01-14 ; 2.5;;\n2001-01-15 ; 1234;;\n;;;",
        "date  q\n2001-01-13 08:00  1.5\n2001-01-14 08:00  2.5\n2001-01-15 08:00  1234",
        'Station:,Vent\ndate,"\nq"\n2001-01-13 07:00 CET,1.5\n2001-01-14 07:00 CET,2.5\n2001-01-15 07:00 CET,1234',
        "date        water level  q\n2001-01-13  7  1.5\n2001-01-14  8  2.5\n2001-01-15  9  1234",
        "date\t\tq\tlevel\n2001-01-13\t1.5\t7\n2001-01-14\t2.5\t8\n2001-01-15\t1234\t9",
        "year doy q\n2001 13 1,5\n2001 14 2,5\n2001 15 1234,0",
        "date q\n2001-01-13T00:00+01:00 1,5\n2001-01-14T00:00+01:00 2,5\n2001-01-15T00:00+01:00 1234,0",
        "date,q\n2001-01-13,1.5\n2001-01-14,2.5\n2001-01-14 24:00,1234",
        "date,q,note\n2001-01-13,1.5,ice, some\n2001-01-14,2.5,\n2001-01-15,1234,flood, 2",
    ],
)
def test_typed_forms(flow, text):
    assert flow(text).tolist() == [1.5, 2.5, 1234]


def test_blanks_flags_and_absent_rows_are_gaps(flow):
    text = "date,q\n2001-01-13,\n2001-01-14,-9999\n2001-01-15,0\n2001-01-17,8888\n2001-01-18,dry\n2001-01-19,2"
    np.testing.assert_array_equal(
        flow(text, 8, missing=(8888, "Dry")), [np.nan, np.nan, 0] + [np.nan] * 3 + [2, np.nan]
    )


@pytest.mark.parametrize(
    ("unit", "value"), [("m³ s⁻¹", 1), ("l/s", 1000), ("cfs", 35.314667), ("mm/day", 1), ("ML/d", 86.4), ("mm", 1)]
)
def test_units_of_discharge(flow, unit, value):
    assert flow(f"date,q\n2001-01-13,{value}", 1, unit=unit) == pytest.approx([1])


def test_dates_that_read_two_ways_need_a_format(flow):
    text = "date,q\n" + "\n".join(f"{day:02}/01/2001,{day}" for day in range(1, 13))
    with pytest.raises(InputError, match=r"line 3.*2001-01-02 or 2001-02-01.*date_format"):
        flow(text)
    assert flow(text, 2, date(2001, 1, 1), date_format="%d/%m/%Y").tolist() == [1, 2]
    assert flow(text, 1, date(2001, 2, 1), date_format="%m/%d/%Y").tolist() == [2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "date,q\n2001-01-13,1\n2001-01-14,2\n2001-01-15,2\n2001-01-13,3",
            r"line 2: duplicate date 2001-01-13.*line 5",
        ),
        ("date,q\n13/01/2001,1\n01/14/2001,2", r"line 2.*day first.*line 3.*month first"),
        ("date,q\n2001-01-13,1\n2001-02-30,2\n2001-03-01,2", r"line 3: '2001-02-30' is not a date"),
        ("date,q\n2001-0113,1\n2001-01-14,2\n2001-01-15,2", r"line 2: '2001-0113' is not a date"),
        ("date,q\n2001-01-13,1\n,2\n2001-01-15,2", r"line 3: '' is not a date"),
        ("date,q\n2001-01-13,1\n2001-01-14,1O\n2001-01-15,3", r"line 3, column 'q': '1O' is not a number"),
        ("date,q\n2001-01-13,1,5\n2001-01-14,2,5", r"line 2.*Decimal commas"),
        ('date,q\n2001-01-13,"1,234"\n2001-01-14,987', r"line 2.*two ways.*decimal"),
        ("date;q\n2001-01-13;1.234\n2001-01-14;987", r"line 2.*two ways.*decimal"),
        ("date;q\n2001-01-13;-1.234\n2001-01-14;-987", r"line 2.*two ways.*decimal"),
        ("date p q r\n2001-01-13 1 2 3\n2001-01-14   2 3\n2001-01-15 1 2 3", r"line 3.*fewer values"),
        ("date,q,Q\n2001-01-13,1,2", r"columns 2 and 3"),
        ("date,flow\n2001-01-13,1", r"no column 'q'.*date, flow"),
        ("from,to,q\n2001-01-13,2001-01-14,1", r"declare date_column"),
        ("date,q\n", r"no rows"),
        ("", r"is empty"),
        ('date,q\n2001-01-13,"1\n2001-01-14,2', r"cannot be read"),
        ("date,q\n1001-01-13,1\n2001-01-14,2", r"over the limit"),
        ("date,q\n2001-01-13," + "1" * 200_000, r"over the limit"),
        ("date" + ",q" * 6000 + "\n2001-01-13" + ",1" * 6000, r"over the limit"),
    ],
    ids=range(20),
)
def test_doubtful_tables_are_refused_with_the_place(flow, text, message):
    with pytest.raises(InputError, match=message):
        flow(text)


def test_a_large_file_is_refused_unread(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(limits.TABLE_BYTES + 1)
    with pytest.raises(InputError, match="over the limit"):
        read_table(tmp_path / "large.csv")


@pytest.mark.parametrize("name", ["broken.xlsx", "broken.xls", "broken.csv"])
def test_a_file_that_is_no_table_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(bytes(range(256)) * 9)
    with pytest.raises(InputError, match="save it"):
        read_table(tmp_path / name)


def test_one_site_of_many_is_chosen_by_rows(flow):
    text = "site,date,q\n007,2001-01-13,1\n7,2001-01-13,2\n007,2001-01-14,3\n7,2001-01-14,4"
    with pytest.raises(InputError, match="rows ="):
        flow(text)
    assert flow(text, 2, rows={"Site": "007"}).tolist() == [1, 3]


def test_another_code_page_is_declared(tmp_path):
    (tmp_path / "flow.csv").write_text("Дата;Приток\n13.01.2001;1,5", encoding="cp1251")
    options, day = {"file": tmp_path / "flow.csv", "column": "Приток", "unit": "м3/с"}, date(2001, 1, 13)
    with pytest.raises(InputError, match="declare its encoding"):
        read_discharge(Series(**options), 1, Period(day, day))
    assert read_discharge(Series(**options, encoding="cp1251"), 1, Period(day, day)) == [1.5]
    with pytest.raises(InputError, match="not text in klingon"):
        read_discharge(Series(**options, encoding="klingon"), 1, Period(day, day))


def test_grdc_export(flow):
    text = "# Title: GRDC STATION DATA FILE\n# Catchment area (km²): 39.4\n# DATA\nYYYY-MM-DD;hh:mm; Value\n"
    text += "2001-01-13;--:--;     12.500\n2001-01-14;--:--;   -999.000\n2001-01-15;--:--;   1250.000\n"
    np.testing.assert_array_equal(flow(text, column="Value"), [12.5, np.nan, 1250])


def test_yearbook_layouts(flow):
    expected = [100 * day.month + day.day for day in Period(date(2004, 1, 1), date(2004, 12, 31)).days.tolist()]
    months = "Daily flow in 2004\nDay,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec\n"
    months += "\n".join(",".join([str(day), *(str(100 * m + day) for m in range(1, 13))]) for day in range(1, 32))
    days = "year,month," + ",".join(map(str, range(1, 32))) + "\n"
    days += "\n".join(f"2004,{m}," + ",".join(str(100 * m + day) for day in range(1, 32)) for m in range(1, 13))
    for text in (months + "\nMean" + ",1" * 12 + "\nMax" + ",2" * 12, days, days + "\n2004,Sum" + ",1" * 31):
        assert flow(text, 366, date(2004, 1, 1), column="value").tolist() == expected


def test_a_workbook_with_a_sheet_for_each_year(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me", "flow in litres"])
    for year in (2004, 2003):
        sheet = book.create_sheet(str(year))
        rows = [[None, day, day.day + 0.125 if day.day > 1 else "1,125"] for day in DAYS if day.year == year]
        for row in [["Gauge 17"], [], [None, "Дата", "Расход"], *rows, [None, "Mean", 9], [None, None, "0,5"]]:
            sheet.append(row)
    book.save(tmp_path / "flow.xlsx")
    source = Series(file=tmp_path / "flow.xlsx", column="расход", unit="m3/s", decimal=",")
    assert read_discharge(source, 1, Period(DAYS[0], DAYS[-1])).tolist() == [day.day + 0.125 for day in DAYS]


def test_a_table_without_dates_keeps_its_first_row_and_its_identifiers(tmp_path):
    (tmp_path / "bands.txt").write_text("Bands of 2016\nid height area (km2)\n01 1779 0,7\n02 1848 12\nTotal - 12,7")
    table = read_table(tmp_path / "bands.txt")
    assert (table.texts("ID"), table.numbers("area(km2)").tolist()) == (["01", "02"], [0.7, 12])
    (tmp_path / "bands.txt").write_text("height,area\n17x9,1\n1848,2\n1900,3\n2000,4")
    with pytest.raises(InputError, match="line 2"):
        read_table(tmp_path / "bands.txt").numbers("height")


@pytest.mark.parametrize("space", ["\t", "\xa0"])
def test_a_space_before_one_date_is_passed_over(tmp_path, space):
    (tmp_path / "flow.csv").write_text(f"date,q\n2003-12-20,1\n{space}2003-12-21,2\n2003-12-22,3\n", encoding="utf-8")
    assert read_table(tmp_path / "flow.csv").dates().tolist() == DAYS[:3]
