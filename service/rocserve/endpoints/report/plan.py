"""A report's plan: one for each section that applies."""

from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from rocserve.core.arrays import Bools
from rocserve.dataset.dataset import Context
from rocserve.dataset.rows import nulls_of
from rocserve.endpoints.endpoint import AnyEndpoint
from rocserve.endpoints.monitor.periods import pending_rows
from rocserve.endpoints.monitor.schema import MonitorRequest
from rocserve.endpoints.report.schema import SECTIONS, ReportRequest
from rocserve.endpoints.report.sections import DATA_FIELDS, Sent, fields_by_section, names_segments
from rocserve.errors import Path, RequestError, invalid
from rocserve.planning.outputs import Output
from rocserve.planning.plan import Plan
from rocserve.schemas.labelling import LabellingFields
from rocserve.schemas.requests import Request

# A section either honours these or is left out. It may go without any other option.
_ESSENTIAL = DATA_FIELDS | Request.model_fields.keys() | LabellingFields.model_fields.keys()
# The monitor settles whether a null label is allowed, and the threshold options whether one-hot truth is multilabel.
_PLANNED_FIRST = ("monitor", "compare", "threshold")


@dataclass(frozen=True, eq=False)
class ReportPlan:
    request: ReportRequest
    sections: dict[str, Plan]
    left_out: dict[str, str]
    """What the endpoint of each section that does not apply says of the request."""

    @property
    def rows(self) -> int:
        return max(section.rows for section in self.sections.values())


@dataclass
class _Options:
    """What became of the options, and of single entries of those that are objects."""

    used: set[Path] = field(default_factory=set)
    rejected: dict[Path, RequestError] = field(default_factory=dict)


def plan(request: ReportRequest, context: Context) -> ReportPlan:
    """Leaves out a section that the rows do not allow. Rejects an option that is rejected wherever it is taken."""
    by_section, options = fields_by_section(request, context.provenance.unused), _Options()
    plans: dict[str, Plan] = {}
    failures: dict[str, RequestError] = {}
    settled: Sent = {}
    context = replace(context, pending=_pending(request))
    for name in dict.fromkeys(name for name in (*_PLANNED_FIRST, *SECTIONS) if name in by_section):
        try:
            _check_takes_estimate(request, SECTIONS[name])
            own = replace(context, pending=None) if name == "monitor" else context
            plans[name] = _plan(SECTIONS[name], by_section[name] | settled, own, options)
        except RequestError as error:
            is_optional = name == "baseline_calibration" or (name == "slices" and not names_segments(by_section[name]))
            is_fatal = error.status != 422 or name == "compare" or error.faults[0].path[:1] == ("unlabelled",)
            if is_fatal and not is_optional:
                raise
            failures[name] = error
            continue
        settled |= {"task": plans[name].truth.kind, "drop_missing": True}
        if issubclass(SECTIONS[name].request, LabellingFields):
            # The first such section sees every model, so its guard and its weights serve the others.
            settled["unlabelled"] = by_section[name].get("unlabelled", "drop")
            context = replace(context, labelling=plans[name].labelling)
    if plans.keys() <= {"slices", "baseline_calibration"}:
        errors = (failures[name] for name in ("threshold", *SECTIONS) if name in failures)
        raise next(errors, invalid((), "No endpoint takes these columns together. Send fewer."))
    for path, unused in options.rejected.items():
        if path not in options.used:
            raise unused
    _check_targets(request, by_section, plans, failures)
    left_out = {name: failures[name].faults[0].message for name in SECTIONS if name in failures}
    return ReportPlan(request, _sharing_sorts({name: plans[name] for name in SECTIONS if name in plans}), left_out)


def _pending(request: ReportRequest) -> Bools | None:
    """The rows whose labels are not final, by `labelled_until` or `label_delay` or because none so recent has come."""
    known = [pending_rows(request.options_of(MonitorRequest)), _after_last_label(request)]
    return reduce(np.logical_or, found) if (found := [rows for rows in known if rows is not None]) else None


def _after_last_label(request: ReportRequest) -> Bools | None:
    """The rows that are more recent than every labelled one. Their labels are taken to be still to come."""
    times, labels = request.given().get("times"), request.labels
    if times is None or labels is None or len(labels) != len(times.seconds) or (null := nulls_of(labels)) is None:
        return None
    is_later: Bools = times.seconds > np.fmax.reduce(times.seconds[~null], initial=np.nan)
    return is_later if is_later.any() else None


def _check_takes_estimate(request: ReportRequest, section: AnyEndpoint) -> None:
    if request.given().get("unlabelled") == "estimate" and not issubclass(section.request, LabellingFields):
        raise invalid((), f"{section.path} does not estimate for unlabelled rows, and the labelled ones may mislead.")


def _plan(section: AnyEndpoint, fields: Sent, context: Context, options: _Options) -> Plan:
    """A section's plan, without the options that its endpoint rejects. Another section may have a use for them."""
    while True:
        try:
            checked: Plan = section.plan(section.request.model_construct(**fields), context)
        except RequestError as error:
            path = error.faults[0].path
            if error.status != 422 or not path or path[0] not in fields or path[0] in _ESSENTIAL:
                raise
            name, fields = str(path[0]), dict(fields)
            value = fields.pop(name)
            if is_entry := isinstance(value, dict) and len(path) > 1 and path[1] in value:
                fields[name] = {key: entry for key, entry in value.items() if key != path[1]}
            options.rejected.setdefault(path[: 1 + is_entry], error)
            continue
        options.used.update((name,) for name in fields)
        options.used.update((name, key) for name, value in fields.items() if isinstance(value, dict) for key in value)
        return checked


def _check_targets(
    request: ReportRequest, by_section: dict[str, Sent], plans: dict[str, Plan], failures: dict[str, RequestError]
) -> None:
    """A target that no section judges would let a gate pass unseen."""
    for metric in request.given().get("targets", ()):
        if not any(metric in plan.targets for plan in plans.values()):
            failed = (failures[name] for name in failures if metric in by_section[name].get("targets", ()))
            why = next((error.faults[0].message for error in failed), "Leave it out.")
            raise invalid(("targets", metric), f"No section that applies reports this. {why}")


def _sharing_sorts(plans: dict[str, Plan]) -> dict[str, Plan]:
    """The plans, with one store of sorted scores for all outputs that are the same."""
    distinct: list[Output] = []

    def shared(output: Output) -> Output:
        if output.scores is None:
            return output
        for other in distinct:
            if other.higher_is_positive == output.higher_is_positive and _have_equal_scores(other, output):
                return replace(output, sorts=other.sorts)
        distinct.append(replace(output, sorts={}))
        return distinct[-1]

    return {name: replace(plan, outputs=list(map(shared, plan.outputs))) for name, plan in plans.items()}


def _have_equal_scores(one: Output, other: Output) -> bool:
    assert one.scores is not None
    assert other.scores is not None
    return one.scores is other.scores or np.array_equal(one.scores, other.scores)
