"""Findings about the rows themselves, which affect every estimate."""

from collections.abc import Iterator

from rocserve.endpoints.report.findings.finding import Report, finding
from rocserve.endpoints.report.schema import Finding
from rocserve.render.wording import labelling, quoted


def findings(report: Report) -> Iterator[Finding]:
    name, section = next(iter(report.by_name.items()))
    data = section["data"]
    for sentence in labelling(report.request, data):
        yield finding("partly_labelled", sentence, name, "data", "unlabelled" if "unlabelled" in data else "dropped")
    if data["dropped"]:
        message = f"{data['dropped']:,} of {data['dropped'] + data['rows']:,} rows are left out, as a value is missing"
        yield finding("rows_dropped", f"{message} or the label is ignored or not final.", name, "data", "dropped")
    if data["rows"] and 0 in (data["positives"], data["negatives"]):
        which = f"{'No' if data['positives'] == 0 else 'Every'} row is {quoted(data['positive_label'])}"
        yield finding("one_class", f"{which}, so nothing can be said of how the scores rank.", name, "data")
    warned = {(warning["code"], warning["pointer"]) for warning in section["warnings"]}
    if few := [side for side in ("positives", "negatives") if (f"few_{side}", f"/data/{side}") in warned]:
        message = f"There are very few {' and '.join(few)}, so rely on the confidence intervals, not the estimates."
        yield finding("few_rows", message, name, "data", few[0])
    if warning := report.warning(name, "maybe_clustered"):
        yield finding("maybe_clustered", warning["message"], name, "data")
