import base64
import gc
import io
import pickle
import re
import weakref

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from PIL import Image
from sklearn import metrics

import rocserve
from tests.contract import ENDPOINTS
from tests.library.rows import predictions

FRAME = predictions()
REGIONS = [FRAME.filter(region=region) for region in ("north", "south", "west")]


def test_a_missing_member_lists_those_that_there_are():
    result = rocserve.roc(FRAME, scores="new")
    assert "segments" not in result
    with pytest.raises(AttributeError, match=r"no `segments`.*auc"):
        _ = result.segments
    assert {"auc", "plot"} <= set(dir(result))


def test_what_is_undefined_is_none():
    result = rocserve.roc(labels=[1, 1], scores=[0.2, 0.4])
    assert (result.auc.value, result.curve, result.warnings[0].code) == (None, None, "one_class")
    assert result.table()["value"].to_list() == [None]


def test_segments_make_a_flat_frame():
    table = rocserve.roc(FRAME, scores="new", segments="region").table("segments")
    assert not any(dtype.is_nested() or dtype == pl.Object for dtype in table.dtypes)
    assert table["data.rows"].to_list() == [len(rows) for rows in REGIONS]
    assert table["auc.value"].to_list() == pytest.approx([metrics.roc_auc_score(r["label"], r["new"]) for r in REGIONS])


def test_a_segment_without_a_curve_adds_no_column():
    table = rocserve.roc(labels=[0, 1, 1], scores=[0, 1, 2], segments={"s": list("aab")}).table("segments")
    assert (table["auc.value"].to_list(), "curve" in table.columns) == ([1, None], False)


def test_models_within_segments_go_by_their_names():
    table = rocserve.compare(FRAME, models=["old", "new"], segments="region").table("segments")
    difference = table["models.new.auc.value"] - table["models.old.auc.value"]
    assert table["comparisons.new-old.auc.value"].to_list() == pytest.approx(difference.to_list())


def test_a_curve_makes_a_frame_of_its_points():
    curve = rocserve.roc(FRAME, scores="new").table("curve")
    assert curve.row(0, named=True) == {"fpr": 0, "tpr": 0, "thresholds": None}
    assert np.trapezoid(curve["tpr"], curve["fpr"]) == pytest.approx(
        metrics.roc_auc_score(FRAME["label"], FRAME["new"])
    )


def test_a_confusion_matrix_makes_a_row_for_each_cell():
    table = rocserve.threshold(labels=list("aabc"), predictions=list("abbc")).table("matrix")
    assert table.filter(pl.col("count") > 0).rows() == [("a", "a", 1), ("a", "b", 1), ("b", "b", 1), ("c", "c", 1)]


def test_an_unknown_table_lists_the_known():
    with pytest.raises(rocserve.InputError, match=r"It has: .*curve"):
        rocserve.roc(FRAME, scores="new").table("segments")


@pytest.mark.parametrize("endpoint", ENDPOINTS, ids=lambda endpoint: endpoint.name)
def test_every_result_prints_draws_tabulates_and_pickles(endpoint):
    function = getattr(rocserve, endpoint.name)
    result = function(**endpoint.example) if endpoint.fields else function(pl.DataFrame(endpoint.example))
    copy = pickle.loads(pickle.dumps(result))
    assert (copy, repr(copy)) == (result, repr(result))
    for name, member in result.to_dict().items():
        if isinstance(member, list):
            assert len(result.table(name)) == len(member)
    if "image/png" in endpoint.media_types:
        assert isinstance(figure := copy.plot(), Figure)
        assert figure.axes


def test_the_thresholds_picture_has_the_metrics_by_threshold():
    assert "Threshold" in [axes.get_xlabel() for axes in rocserve.threshold(FRAME, scores="new").plot().axes]


def test_a_result_does_not_keep_the_rows():
    scores = FRAME["new"].to_numpy().copy()
    result, held = rocserve.roc(labels=FRAME["label"], scores=scores), weakref.ref(scores)
    del scores
    gc.collect()
    assert (held(), result.data.rows) == (None, len(FRAME))


def test_names_stay_text_in_a_notebook():
    name = "<script>alert(1)</script>"
    page = rocserve.roc(labels=[0, 1], scores=[0, 1], segments={"s": [name, name]})._repr_html_()
    assert "<script" not in page
    assert "&lt;script&gt;" in page


@pytest.mark.system("a Jupyter kernel")
def test_a_notebook_shows_a_table_and_a_picture(tmp_path):
    from nbclient import NotebookClient
    from nbformat.v4 import new_code_cell, new_notebook

    FRAME.write_csv(tmp_path / "rows.csv")
    cells = ["import rocserve\nresult = rocserve.compare('rows.csv', models=['old', 'new'])\nresult", "result.plot()"]
    notebook = new_notebook(cells=[new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    [shown], [drawn] = (cell.outputs for cell in notebook.cells)
    assert "new is better than old" in shown.data["text/plain"]
    assert f">{metrics.roc_auc_score(FRAME['label'], FRAME['new']):.3f} <span>[" in shown.data["text/html"]
    for picture in (re.search('base64,([^"]+)', shown.data["text/html"])[1], drawn.data["image/png"]):
        assert Image.open(io.BytesIO(base64.b64decode(picture))).width > 600


def test_a_result_is_saved_in_the_format_of_its_ending(tmp_path):
    result = rocserve.report(labels=[1, 1, 0, 0], scores=[0.9, 0.4, 0.6, 0.1], segments={"site": list("abab")})
    result.save(tmp_path / "report.HTML")
    page = (tmp_path / "report.HTML").read_text("utf-8")
    assert page.startswith("<!doctype html>")
    assert "site = a" in page
    with pytest.raises(rocserve.InputError, match=r"one of \.json, \.txt, \.md, \.csv, \.prom, \.html\."):
        result.save(tmp_path / "report.png")


def test_a_reports_sections_are_the_results_of_their_endpoints():
    report = rocserve.report(FRAME, scores="new", bins=4)
    alone = rocserve.gain(labels=FRAME["label"], scores=FRAME["new"])
    assert (repr(report.gain), report.gain.flat()) == (repr(alone), alone.flat())


@pytest.mark.parametrize("outputs", [{"scores": "new"}, {"models": ["old", "new"], "thresholds": [0.4, 0.6]}])
def test_a_report_draws_the_panels_of_its_sections(outputs):
    days = pl.concat(FRAME.with_columns(day=pl.date(2026, 3, day)) for day in range(1, 5))
    report = pickle.loads(pickle.dumps(rocserve.report(days, times="day", max_slices=0, **outputs)))
    axes = Figure().add_subplot()
    assert report.plot("roc", ax=axes) is axes
    assert axes.get_xlabel() == "False positive rate"
    assert any(text.get_text().startswith("old") for text in axes.get_legend().get_texts()) == ("models" in outputs)
    assert report.plot("thresholds").axes[0].get_xlabel() == "Threshold"
    with pytest.raises(rocserve.InputError, match=r"It has: roc, pr, .*calibration, decision, .*gain, lift, auc"):
        report.plot("absent")
    with pytest.raises(rocserve.InputError, match="Name a panel"):
        report.plot()
