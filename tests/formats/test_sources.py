"""Paths, folders, bytes and frames."""

import gzip
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rocserve import formats
from rocserve.endpoints.roc.schema import RocRequest
from rocserve.errors import RequestError
from rocserve.limits import Limits
from tests.formats.binary_tables import arrow
from tests.formats.helpers import plain

TABLE = pl.DataFrame({"label": [1, 0], "score": [0.75, 0.25], "g": ["a", None]})
EXPECTED = {"labels": ["1", "0"], "scores": [0.75, 0.25], "segments": {"g": ["a", None]}}


def read(rows, truth=None, **fields):
    return plain(formats.read_tables(RocRequest, rows, truth=truth, fields=fields, limits=Limits()).request)


def message(*arguments, **fields):
    with pytest.raises(RequestError) as raised:
        read(*arguments, **fields)
    return raised.value.faults[0].message


FILES = {
    "a.csv": TABLE.write_csv().encode(),
    "a.TSV.gz": gzip.compress(TABLE.write_csv(separator="\t").encode()),
    "lines.json": TABLE.write_ndjson().encode(),
    "records.json": TABLE.write_json().encode(),
    "columns.json": TABLE.to_pandas().to_json(indent=1).encode(),
    "a.snappy.parquet": TABLE.to_pandas().to_parquet(),
    "a.arrow": arrow(TABLE.to_arrow()),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_known_by_its_name_or_its_first_bytes(name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name])
    assert read(tmp_path / name, segments="g") == read(FILES[name], segments=["g"]) == EXPECTED


@pytest.mark.parametrize(
    "frame",
    [
        TABLE,
        TABLE.lazy(),
        TABLE.to_arrow(),
        TABLE.to_arrow().to_batches()[0],
        TABLE.to_pandas(),
        TABLE.to_pandas().astype(object),
        TABLE.to_pandas().convert_dtypes(),
        TABLE.to_pandas().astype({"g": "category"}).set_index("label"),
    ],
    ids=range(8),
)
def test_any_frame_is_a_table(frame):
    assert read(frame, segments="g") == EXPECTED


def test_pandas_objects_are_read_as_what_they_are():
    ids = [uuid.UUID(int=1), uuid.UUID(int=2)]
    frame = pd.DataFrame(
        {0: [1, "b"], "p": list(np.eye(2)), "id": ids, "cut": pd.cut([1, 5], [0, 2, 9]), "x": [len] * 2}
    )
    assert read(frame, labels=0, score_matrix="p", segments=["id", "cut"]) == {
        "labels": ["1", "b"],
        "score_matrix": [[1, 0], [0, 1]],
        "segments": {"id": list(map(str, ids)), "cut": ["(0, 2]", "(2, 9]"]},
    }


def test_an_array_may_stand_beside_a_table():
    assert read(TABLE, scores=pd.Series([1.0, 2.0]), weights=pa.array([3, 4]))["scores"] == [1, 2]


def test_a_folder_as_spark_writes_it(tmp_path):
    for folder, row in ("g=a%2Fb", TABLE[0]), ("g=__HIVE_DEFAULT_PARTITION__", TABLE[1]):
        (tmp_path / folder).mkdir()
        row.drop("g").write_parquet(tmp_path / folder / "part-0.parquet")
        (tmp_path / folder / ".part-0.parquet.crc").write_bytes(b"x")
    (tmp_path / "_SUCCESS").touch()
    assert read(tmp_path, segments="g") == {
        "labels": ["0", "1"],
        "scores": [0.25, 0.75],
        "segments": {"g": [None, "a/b"]},
    }
    (tmp_path / "delta/_delta_log").mkdir(parents=True)
    assert "deleted rows" in message(tmp_path / "delta")
    (tmp_path / "delta/_delta_log").rmdir()
    assert "given twice" in message([tmp_path, tmp_path / "g=a%2Fb"])


def test_messages_speak_of_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in {"a.csv": FILES["a.snappy.parquet"], "b.csv": b"", "c.csv": b"label,score\n\x81,1"}.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "folder").mkdir()
    assert message("a.csv").startswith("File 'a.csv': The file is not text, but a Parquet file. Give its name")
    assert message("b.csv") == "File 'b.csv': The file is empty."
    assert message("c.csv").endswith("Save it as UTF-8.")
    assert message("d.csv") == "File 'd.csv': No such file or directory. Check the path."
    assert "has no files" in message("folder")
    assert "Give a path or a DataFrame" in message(np.zeros(3))
    assert message([TABLE, TABLE], scores="g").startswith("Frame 1, column 'g', row 1")
