"""Repeats an endpoint's report for every class and segment, and assembles the response."""

from collections.abc import Callable, Sequence
from typing import Any

from rocserve.core.arrays import rows_by_code
from rocserve.core.bootstrap import Bootstrap
from rocserve.planning.naming import Partition
from rocserve.planning.plan import Plan
from rocserve.reports import cautions
from rocserve.reports.rows import Rows, Scored
from rocserve.reports.scope import Scope, Shared
from rocserve.reports.views import Average, Binary, View

# From a scope and a view of each model, to the endpoint's result. Only `/compare` has more than one model.
# What waits for the bootstrap is filled in later, inside the result's members.
Report = Callable[..., Any]


def respond(plan: Plan, report: Report) -> dict[str, Any]:
    replicates = plan.asked["bootstrap"]
    shared = Shared(plan, Bootstrap(plan.sample, replicates, plan.asked["seed"]) if replicates else None)
    scope, rows = Scope(shared), Rows(plan, plan.sample, plan.dropped)
    if plan.dropped:
        scope.at("data", "dropped").warn("rows_dropped", f"Rows with a missing value were dropped: {plan.dropped:,}.")

    views = views_of(rows)
    response = _result(scope, report, _overall(rows, views), views)
    if plan.segments:
        segments: list[dict[str, Any]] = []
        response["segments"] = segments
        for by, partition in plan.segments.items():
            for value, index, dropped in zip(partition.values, *_parts(rows, partition), strict=True):
                part = rows.take(index, dropped)
                within = views_of(part, views)
                segment = _result(scope.at("segments", len(segments)), report, _overall(part, within), within)
                segment["by"], segment["value"] = by, value
                segments.append(segment)
    response["task"] = plan.truth.kind
    response["warnings"] = shared.finish()
    return response


def _result(scope: Scope, report: Report, overall: View, views: Sequence[View]) -> dict[str, Any]:
    data = cautions.data(scope, overall)
    result: dict[str, Any] = report(scope, *views)
    result["data"] = data
    if isinstance(overall, Average):
        result["classes"] = []
        by_class = zip(*(view.classes for view in views if isinstance(view, Average)), strict=True)
        for index, (of_class, within) in enumerate(zip(overall.classes, by_class, strict=True)):
            result["classes"].append(_result(scope.at("classes", index), report, of_class, within))
            result["classes"][-1]["label"] = of_class.label
    return result


def views_of(rows: Rows, wholes: Sequence[View] | None = None) -> list[View]:
    """A view for each model. In a segment, `wholes` are those of all rows."""
    plan = rows.plan
    parts = [rows] * len(plan.outputs)
    if plan.arms is not None:
        # Dropped rows are counted by arm and by segment, but not by both.
        parts = [rows.take(index, 0 if wholes else lost) for index, lost in zip(*_parts(rows, plan.arms), strict=True)]
    kind = Binary if plan.truth.kind == "binary" else Average
    return [kind(Scored(part, plan.outputs[index]), wholes and wholes[index]) for index, part in enumerate(parts)]


def _overall(rows: Rows, views: Sequence[View]) -> View:
    """A view that has the rows of all arms."""
    return views[0] if views[0].rows is rows else type(views[0])(Scored(rows, views[0].output))


def _parts(rows: Rows, partition: Partition) -> tuple[Sequence[Any], Sequence[float]]:
    return rows_by_code(rows.of(partition.value_of_row), len(partition.values)), partition.dropped.tolist()
