"""Workbooks, as openpyxl writes them."""

import io
import random
import re
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
from openpyxl.utils.datetime import MAC_EPOCH

import rocserve
from tests.formats.damage import damaged
from tests.formats.helpers import XLSX, read, refusal

ROWS = [["Label", "Score"], [1, 0.1234567890123456], [0, 1e-12]]
EXPECTED = {"labels": ["1", "0"], "scores": [0.1234567890123456, 1e-12]}


def workbook(edit=lambda book: None, **sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    edit(book)
    book.save(file)
    return file.getvalue()


def test_the_sheet_with_the_wanted_columns_is_read_to_the_last_digit():
    titled = [["Run 7"], [], *([None, *row] for row in ROWS[:2]), [" "], [None, *ROWS[2]]]
    body = workbook(Notes=[["label"], ["x"]], Results=titled, Later=[["label", "p"], [1, 5]])
    assert read(body, XLSX) == EXPECTED
    assert read(body, XLSX, "sheet=later&scores=p")["scores"] == [5]
    assert "its sheets are 'Sheet', 'Notes', 'Results', 'Later'" in refusal(body, XLSX, "sheet=x")[2]


def rewritten(body, change):
    """The workbook with `change` applied to the XML of each of its members."""
    with zipfile.ZipFile(io.BytesIO(body)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if "sheet" in name or "Strings" in name else old.read(name))
    return file.getvalue()


def test_a_hidden_sheet_is_read_only_if_it_is_named():
    def hide(book):
        book["Old"].sheet_state = "hidden"

    body = workbook(hide, Old=[ROWS[0], [1, 0], [0, 1]], Notes=[["a"], ["b"]], New=ROWS)
    results = rocserve.roc(body), rocserve.roc(body, sheet="old")
    assert [(result.sheet, result.auc.value) for result in results] == [("New", 1), ("Old", 0)]
    assert "in the sheet New" in str(results[0])
    described = rocserve.columns(body)
    assert (described.sheet, described.sheets) == ("Notes", ["Sheet", "Notes", "New"])
    assert rocserve.columns(body, sheet="New").rows == 2


def test_two_visible_sheets_with_the_wanted_columns_are_ambiguous():
    status, path, message = refusal(workbook(Train=ROWS, Test=ROWS), XLSX)
    assert (status, path, "'Train', 'Test'" in message) == (422, ("sheet",), True)


def test_every_merged_cell_has_the_value():
    def merge(book):
        for cells in "A1:E1", "A2:A3", "B2:B3", "C2:C3", "D2:E2", "B4:B6", "A7:B8":
            book["A"].merge_cells(cells)

    head = [["Results"], ["region", "shop", "label", "models"], [None, None, None, "score", "old"]]
    rows = [["x", "a", 1, 1], ["x", None, 0, 2], ["x", None, 1, 3], ["all", None, 0, 4], [None, None, 1, 5]]
    body = workbook(merge, A=[*head, *rows, ["y", None, 0, 6]])
    assert read(body, XLSX, "segments=shop")["segments"] == {"shop": ["a", "a", "a", "all", "all", None]}
    assert [column.name for column in rocserve.columns(body).columns] == ["region", "shop", "label", "score", "old"]


@pytest.mark.parametrize("place", ["XFD1048576", "Z1048576", "XFD1", "XFD2"])
def test_a_stray_cell_does_no_harm(place):
    body = workbook(lambda book: book["A"].__setitem__(place, "x"), A=ROWS)
    assert read(body, XLSX) == EXPECTED
    assert rocserve.columns(body).rows == 2


def test_an_error_value_is_null():
    body = workbook(A=[["label", "score", "x"], [1, 0.5, "#REF!"], [0, "#REF!", 1]])
    assert read(rewritten(body, lambda xml: xml.replace(b"#REF!", b"#SPILL!")), XLSX)["scores"] == [0.5, None]


def test_a_row_with_values_only_in_other_columns_is_a_row_of_nulls():
    rows = [["a", "b", "c", "label", "score"], [1, 2, 3, 1, 0.5], [None, "x", "y"], [], [1, 2, 3, 0, 0.25]]
    assert read(workbook(A=rows), XLSX)["scores"] == [0.5, None, 0.25]


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(rb' r="\w+"', b"", xml),
        lambda xml: re.sub(rb' r="[CD]\d+"', b"", xml),
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
        lambda xml: xml.replace(b"><c", b">\n <c").replace(b'"', b"'"),
        lambda xml: xml.replace(b"<v>", b"<f>A1&lt;2</f><v>"),
        lambda xml: xml.replace(b"<t>a &amp; b</t>", b"<r><t>a &amp;</t></r><r><t>_x0020_b</t></r><rPh><t>z</t></rPh>"),
    ],
    ids=["no places", "some places", "prefixes", "indented", "formulas", "formatted text"],
)
def test_the_xml_of_other_writers(change):
    body = workbook(A=[["x", "y", "label", "score"], [7, 8, "a & b", 0.5], ["p", "q", "c", 2]])
    assert read(rewritten(body, change), XLSX) == {"labels": ["a & b", "c"], "scores": [0.5, 2]}


@pytest.mark.parametrize("setting", [{}, {"epoch": MAC_EPOCH}, {"iso_dates": True}], ids=str)
def test_times_in_each_date_system(setting):
    def edit(book):
        for name, value in setting.items():
            setattr(book, name, value)
        book["A"]["A2"].number_format = '[Red]0.0 "days"'

    body = workbook(edit, A=[["score", "at"], [0.5, datetime(2026, 3, 1, 13)]])
    assert rocserve.monitor(body, times="at", period="hour").periods[0].start.startswith("2026-03-01T13:00")


def test_damage_gives_an_input_error_and_prints_nothing(capfd):
    body, rng, errors = workbook(A=ROWS), random.Random(0), 0
    for _ in range(60):
        try:
            rocserve.columns(rng.choice([damaged(body, rng), rewritten(body, lambda xml: damaged(xml, rng))]))
        except rocserve.InputError:
            errors += 1
    assert errors
    assert capfd.readouterr().err == ""


def test_a_sheet_without_a_header():
    assert read(workbook(A=ROWS[1:]), XLSX, "header=false&labels=1&scores=2") == EXPECTED


def test_cells_keep_their_meaning_among_others():
    rows = [["label", "score", "code", "day"], [True, "0,5", "007", date(2026, 3, 1)], [False, "#N/A", 7, None]]
    assert read(workbook(A=[*rows, ["NA", 1e-12, 0.5, date(2026, 3, 2)]]), XLSX, "segments=code&segments=day") == {
        "labels": ["true", "false", None],
        "scores": [0.5, None, 1e-12],
        "segments": {"code": ["007", "7", "0.5"], "day": ["2026-03-01", None, "2026-03-02"]},
    }


@pytest.mark.parametrize("cell", ["high", True, date(2026, 3, 1)])
def test_what_is_no_number_is_refused_with_its_row(cell):
    assert "Column 'Score', row 3: Found the text" in refusal(workbook(A=[*ROWS, [1, cell]]), XLSX)[2]


def test_what_is_no_workbook_is_refused():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", "label,score\n")
    bodies = [file.getvalue(), workbook(A=ROWS)[:-50], workbook(), b"label,score\n", b"\xd0\xcf\x11\xe0"]
    assert {refusal(body, XLSX)[0] for body in bodies} == {400}
