"""CSV and TSV, as people save them."""

import csv
import io
from urllib.parse import quote

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from rocserve.errors import RequestError
from rocserve.formats.tables import rows
from tests.formats.helpers import CSV, parse, read, refusal

CLEAN = "label,score,city\n1,0.9,Zürich\n0,-0.25,São Paulo\n1,1.125,Zürich\n"
EXPECTED = {
    "labels": ["1", "0", "1"],
    "scores": [0.9, -0.25, 1.125],
    "segments": {"city": ["Zürich", "São Paulo", "Zürich"]},
}
HEADER, *LINES = CLEAN.splitlines()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def joined(header, row):
    return "\n".join([header, *(row.format(line, number) for number, line in enumerate(LINES, 1))])


SAVED = {
    "clean": CLEAN,
    "no last line end": CLEAN.rstrip(),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "decimal commas between tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas in quotes": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "bars": CLEAN.replace(",", "|"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "mixed line ends": CLEAN.replace("Paulo\n", "Paulo\r"),
    "a title": 'Run 7, on 5" disks; final\n,,\n' + CLEAN,
    "a title that opens a quote": '"Run 7\n' + CLEAN,
    "a sep line": "sep=;\r\n" + EUROPEAN,
    "empty rows": "\n" + CLEAN.replace("\n", '\n\n,,\n , ,\n"","",""\n,\n'),
    "a pandas index": joined(f",{HEADER}", "{1},{0}"),
    "R's write.csv": joined('"","label","score","city"', '"{1}",{0}'),
    "R's write.table": joined('"label","score","city"', '"row{1}",{0}'),
    "R's write.table without quotes": joined(HEADER, "{1},{0}").replace(",", "\t"),
    "a last separator": CLEAN.replace("\n", ",\n"),
    "a last separator in rows": joined(HEADER, "{0},"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\N{NO-BREAK SPACE}\n "),
    "spaces around quotes": CLEAN.replace("São Paulo", ' "São Paulo" '),
    "letter case": CLEAN.replace(HEADER, "Labels,SCORE,City"),
    "line breaks in quotes": joined(f'{HEADER},"a\nnote"', '{0},"x,\r\n""y"""'),
    "inch marks": joined(f"{HEADER},disk", '{0},5" wide'),
    "a backslash before a quote": joined(f"{HEADER},note", '{0},"say \\"a\\", or \\\\"'),
    "lone quotes between tabs": joined(f"note,{HEADER}", '"so {1},{0}').replace(",", "\t").replace('"so 3', 'it"'),
    "two quotes that only seem a pair": joined(f"note,{HEADER}", "{1},{0}")
    .replace(",", "\t")
    .replace("\n1\t", '\n"a\t')
    .replace("\n2\t", '\nb"\t'),
    "separators in quotes": joined(f"note,{HEADER}", '"a, b",{0}'),
    "a wanted column twice": "\n".join(f"{line},{line}" for line in CLEAN.splitlines()),
    "other columns of one name": joined(f"{HEADER},x,x", "{0},,"),
    "a start like zlib's": joined(f"x^2,{HEADER}", "x^{1},{0}"),
    "labels as floats": CLEAN.replace("\n1,", "\n1.000000000000000000e+00,"),
    "labels with decimal commas": EUROPEAN.replace("\n1;", "\n1,00;"),
    "a minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-32", "cp1252")},
    "utf-16-be": f"\ufeff{CLEAN}".encode("utf-16-be"),
}


@pytest.mark.parametrize("body", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("block_bytes", [8, 2**18])
def test_a_file_as_saved_reads_as_the_clean_one(body, block_bytes, monkeypatch):
    monkeypatch.setattr(rows, "BLOCK_BYTES", block_bytes)
    assert read(body, CSV, "segments=city") == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("name", ["é", "Größe", "España", "€ \N{EN DASH} “x”", "±§¶©®™", "ÀÉÎÕÜ"])
def test_a_rare_letter_keeps_its_spelling(name, encoding):
    body = "label,score,city\n" + "0,0.5,x\n" * 2000 + f"1,0.5,{name}\n" + "0,0.5,x\n" * 77
    assert read(body.encode(encoding), CSV, "segments=city")["segments"]["city"][2000] == name


@given(st.text(st.sampled_from("ab€çЖ阪№✅👩#\x1b"), min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_unicode_is_never_taken_for_another_encoding(name, encoding):
    assert read(f"{name},label,score\nx,{name},1\n".encode(encoding), CSV)["labels"] == [name]


@pytest.mark.parametrize("charset", ["windows-1251", "KOI8-R", "utf-16le", "shift_jis", "ISO-8859-5"])
def test_another_encoding_is_named_in_the_content_type(charset):
    body = "label,score\nМосква,1\n".encode(charset)  # noqa: RUF001
    assert read(body, f'text/csv; charset="{charset}"')["labels"] == ["Москва"]


cells = st.text(st.sampled_from('ab7,;\t|"\r\né '), max_size=5)


@given(
    st.lists(st.tuples(st.floats(allow_nan=False, allow_infinity=False), cells, cells), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_standard_library_writes_is_read_back(table, separator, quoting):
    # Between tabs, a cell with both a line end and tabs may as well be two rows with a lone quote each.
    assume(separator != "\t" or not any("\t" in cell and {"\r", "\n"} & {*cell} for row in table for cell in row[1:]))
    file = io.StringIO()
    csv.writer(file, delimiter=separator, quoting=quoting).writerows([("score", "note", "label"), *table])
    found = read(file.getvalue(), CSV)
    assert found == {"scores": [row[0] for row in table], "labels": [row[2].strip() or None for row in table]}


@given(st.text(st.sampled_from('01.,;"\r\n eN-\0é'), max_size=30), st.sampled_from(",;"))
def test_any_rows_are_read_or_refused(text, separator):
    try:
        found = read(f"label{separator}score\n{text}", CSV)
    except RequestError as refused:
        assert "cannot be read as a table" not in refused.faults[0].message  # noqa: PT017
    else:
        assert len(found["labels"]) == len(found["scores"])


def scores_of(*cells):
    return read("label;score\n" + "".join(f"1;{cell}\n" for cell in cells), CSV)["scores"]


def test_numbers_are_read_as_they_were_meant():
    assert scores_of("1,234", "0,5") == scores_of("1.234", "0.5") == [1.234, 0.5]
    assert scores_of("1.234,5", "1 234,5", "1'234.5", "1,234.5", "1,5E-3") == [1234.5] * 4 + [0.0015]
    assert scores_of("", "NA", "#N/A", "NaN", " null ", "2") == [None] * 5 + [2]
    assert read("label;score;w\n1;0,5;1,250\n", CSV, "weights=w")["weights"] == [1.25]


def test_a_fraction_after_many_whole_numbers_is_kept():
    assert scores_of(*["1"] * 50_000, "0.6")[-1] == 0.6


@pytest.mark.parametrize("cell", ['"say ""no"", twice"', '"say \\"no\\", twice"', ' "say ""no"", twice"'])
def test_a_quote_in_a_wanted_cell_is_kept(cell):
    assert read(f"label,score\n{cell},1\n", CSV)["labels"] == ['say "no", twice']


def test_ids_are_text():
    found = read("label,score,id\n007,1,007\n7,1,7\n7,1,7.0\n7,1, 7\n", CSV, "clusters=id")
    assert (found["labels"], found["clusters"]) == (["007", "7", "7", "7"], [0, 1, 2, 1])


def test_na_is_missing_among_numbers_and_text_among_texts():
    found = read("label,score,region\nTRUE,1,NA\nNA,1,EU\n,1,\n", CSV, "segments=region")
    assert (found["labels"], found["segments"]["region"]) == (["TRUE", None, None], ["NA", "EU", None])


@pytest.mark.parametrize("word", ["NA", "N/A", "#N/A", "<NA>", "NaN", "NULL", "\\N"])
def test_na_is_no_label_unless_the_request_names_it(word):
    body, named = f"label,p\n{word},a\na,{word}\n", quote(word)
    found = read(body, CSV, "predictions=p&segments=p")
    assert (found["labels"], found["predictions"], found["segments"]["p"]) == ([None, "a"], ["a", None], ["a", word])
    for field in ("classes", "positive_label", "ignore_labels"):
        assert read(body, CSV, f"predictions=p&{field}={named}")["labels"] == [word, "a"]


def test_a_row_that_is_empty_only_where_wanted_is_kept():
    assert read("id,label,score\n1,,\n,,\n2,1,3\n", CSV) == {"labels": [None, "1"], "scores": [None, 3]}


def test_flags_may_be_words():
    found = read("a,b,score\nTRUE,false,1\n0,,1\n", CSV, "label_matrix=a&label_matrix=b")
    assert found["label_matrix"] == [[1, 0], [0, -1]]


@pytest.mark.parametrize(
    ("body", "query", "status", "words"),
    [
        (
            "label,score,x\n1,2,3\n\n1,2\n",
            "",
            422,
            "Row 2 has 2 cells, but the header has 3: it ends before the column 'x'",
        ),
        ("label,score,x,y\n1,2,3,4\n1,2,3,4,5\n1,2,3\n", "", 422, "Row 2 has 5 cells"),
        ('label,score,x\n1,2,"a,b"\n1,2\n', "", 422, "Row 2 has 2 cells"),
        ('label,score,x\n1,2,"a,b"\n1,2,3,4\n', "", 422, "Row 2 has 4 cells"),
        ('"label","score","x"\n1,2,"a"\n1,2,3,\n0,1\n', "", 422, "Row 2 has 4 cells"),
        ("label,p\n1,1\n\ufefflabel,p\n", "predictions=p", 422, "The header is repeated in row 2"),
        ("Actual,label,score\n1,1,1\n", "", 422, "The table has both 'label' and 'Actual'"),
        ("label,score\n1,0,9\n0,1\n", "", 422, "Row 1 has 3 cells"),
        ("label,score\n1,0,9\n2,0,7\n", "", 422, "such as a decimal comma"),
        ("label;score\nx;1;2\ny;0;3\n", "", 422, "Row 1 has 3 cells"),
        ('label,score,x\n1,2,a\n1,2,"b\n0,3,"c"\n', "", 400, "Row 2 has a quote that is not closed"),
        ("label,score\n1,2\n\n0,high\n", "", 422, "Column 'score', row 2: Found the text 'high'"),
        ("label,score\n1,2\nlabel,score\n", "", 422, "header is repeated"),
        ("label,score\n1,90%\n", "", 422, "0.25 for 25%"),
        ("label,score\n1,true\n", "", 422, "Column 'score', row 1"),
        ("label,score\n1,2\n1,-inf\n", "", 422, "Column 'score', row 2: Found -inf"),
        (
            'label,score,n\n1,0.5,7\n1,0.5,"1,234"\n',
            "counts=n",
            422,
            "Column 'n', row 2: '1,234' could mean 1234 or 1.234",
        ),
        ("label;score;n\n1;0,5;1.000\n", "counts=n", 422, "'1.000' could mean 1000 or 1"),
        ("label;score\n1;1.234\n0;1.234.567\n", "", 422, "row 2: Found the text '1.234.567'"),
        ("label;score\n1;1,234\n0;12\n", "", 422, "Column 'score', row 1: '1,234' could mean"),
        ("label;score;w\n1;0,5;1.234\n", "weights=w", 422, "Column 'w', row 1: '1.234' could mean"),
        ("label\tscore\n1\t0.5\n0\t1,234\n", "", 422, "Column 'score', row 2: '1,234' could mean"),
        ("label,score,score\n1,2,3\n", "", 422, "twice, as columns 2 and 3, and their cells differ"),
        ("label,Score,scores\n1,2,3\n", "", 422, "could be column 2 ('Score') or column 3 ('scores')"),
        ("", "", 400, "The body is empty"),
        ("\ufeff\n,\n", "", 400, "no header"),
        ('{"labels": [1], "scores": [1]}', "", 400, "not CSV, but JSON"),
        (b"PK\x03\x04", "", 400, "a workbook"),
        (b"PAR1", "", 400, "application/vnd.apache.parquet"),
        (CLEAN.encode("utf-16-le"), "", 400, "charset=utf-16le"),
        (b"label,score\n\x81,1\n", "", 400, "name its encoding"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(body, query, status, words):
    found, _, message = refusal(body, CSV, query)
    assert found == status
    assert words in message


@pytest.mark.parametrize("body", SAVED.values(), ids=SAVED)
def test_a_missing_column_lists_the_header(body):
    with pytest.raises(RequestError) as raised:
        parse(body, CSV, "labels=absent&scores=absent")
    names = [name.strip().lower().removesuffix("s") for name in raised.value.extra["columns"]]
    assert {"label", "score", "city"} <= set(names)


def test_too_many_rows_are_refused_before_they_are_read():
    status, _, message = refusal("label,score\n" + "1,1\n" * 1000 + "not a row", CSV, max_body_bytes=5000)
    assert status == 413
    assert "as decoded columns" in message
