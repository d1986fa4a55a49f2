"""The report, in plain ROC calls; and what its page adds to it."""

from sklearn import metrics

from tests.benchmarks.cells import cell
from tests.benchmarks.checks import agree, expected, expected_area
from tests.benchmarks.formats import upload_of
from tests.benchmarks.goals import PLAIN, Goal
from tests.benchmarks.services import over_http


def as_json(services, ours):
    def check(status, answer):
        assert status == 200, answer
        assert {"roc", "pr", "threshold", "calibration", "decision", "gain"} <= answer.keys()
        if "compare" in answer:
            agree(answer["compare"]["models"][0]["auc"]["value"], expected_area(ours.shape))
        else:
            agree(answer["roc"]["auc"]["value"], expected_area(ours.shape))
            agree(answer["calibration"]["brier"]["value"], expected(metrics.brier_score_loss, ours.shape))

    return over_http(services.server("rocserve"), upload_of(ours), check)


def against_plain(services, ours):
    return as_json(services, ours), services.rocserve(cell(PLAIN).capped(ours.shape.rows))


def page_against_json(services, ours):
    def check(status, page):
        assert status == 200, page
        assert f"ROC AUC {expected_area(ours.shape):.2f}"[:-1].encode() in page

    return over_http(services.server("rocserve"), upload_of(ours), check, "text/html"), as_json(services, ours)


GOALS = (
    Goal("report 1M json", PLAIN, against_plain, times_as_long=8),
    Goal("report 1M json", "itself as JSON, when it is HTML", page_against_json, ms_longer=1500),
    Goal("report 1M json models=2 segments=20", PLAIN, against_plain),
)
