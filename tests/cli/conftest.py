import pytest

from tests.library.rows import predictions


@pytest.fixture
def frame(tmp_path, monkeypatch):
    """The rows of `rows.csv`, in a working folder of the test's own."""
    monkeypatch.chdir(tmp_path)
    frame = predictions()
    frame.write_csv("rows.csv")
    return frame
