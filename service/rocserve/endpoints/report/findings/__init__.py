"""The findings: the most important conclusions from a report's sections. Each rule only reads their estimates."""

from rocserve.endpoints.report.findings import alarms, comparison, parts, predictions, probabilities, ranking, rows
from rocserve.endpoints.report.findings.finding import Report
from rocserve.endpoints.report.schema import Finding

MOST_FINDINGS = 10

_RULES = (rows, ranking, comparison, predictions, probabilities, parts, alarms)
# The most important first: what voids the rest, the verdicts, what is significantly wrong, and how good the model is.
CODES = (
    *("one_class", "worse_than_chance", "confidence_as_score", "partly_labelled"),
    *("worse", "regressed_class", "target_missed", "degraded", "missing"),
    *("better", "non_inferior", "inconclusive", "target_inconclusive"),
    *("fixed_and_broken", "hard_scores", "maybe_clustered", "coverage"),
    *("constraints_unmet", "maybe_chance", "nearly_perfect", "regressed_slice", "weak_slice", "drifted"),
    *("too_few_to_alarm", "miscalibrated", "weak_class", "target_met", "selection_gap"),
    *("ranking", "accuracy", "exact_match", "hit_rate", "confused_pair"),
    *("calibrated", "at_threshold", "few_rows", "rows_dropped"),
    *("possible_leak", "net_benefit", "segment_gap", "past_alarm", "no_alarm"),
)


def findings(report: Report) -> list[Finding]:
    found = [finding for rule in _RULES for finding in rule.findings(report)]
    # Without scores, a slice may only be harder than the other rows, so it follows the model's overall results.
    place = {"weak_slice": "possible_leak"} if report.warning("slices", "no_scores") else {}
    found.sort(key=lambda finding: CODES.index(place.get(finding["code"], finding["code"])))
    return found[:MOST_FINDINGS]
