"""Workbooks, as openpyxl writes them."""

import io
import zipfile
from datetime import date

import openpyxl
import pytest

from tests.formats.helpers import XLSX, read, refusal

ROWS = [["Label", "Score"], [1, 0.1234567890123456], [0, 1e-12]]
EXPECTED = {"labels": ["1", "0"], "scores": [0.1234567890123456, 1e-12]}


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def test_the_first_sheet_with_the_wanted_columns_is_read_to_the_last_digit():
    titled = [["Run 7"], [], *([None, *row] for row in ROWS[:2]), [" "], [None, *ROWS[2]]]
    body = workbook(Notes=[["label"], ["x"]], Results=titled, Later=[ROWS[0], [1, 5]])
    assert read(body, XLSX) == EXPECTED
    assert read(body, XLSX, "sheet=later")["scores"] == [5]
    assert "its sheets are 'Sheet', 'Notes', 'Results', 'Later'" in refusal(body, XLSX, "sheet=x")[2]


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
