"""A report's plan: one for each section that applies."""

from dataclasses import replace

import numpy as np

from rocserve.core.arrays import Bools, Floats
from rocserve.dataset.dataset import Context
from rocserve.dataset.rows import nulls_of
from rocserve.endpoints.endpoint import AnyEndpoint
from rocserve.endpoints.monitor.periods import pending_rows
from rocserve.endpoints.monitor.schema import MonitorRequest
from rocserve.endpoints.report.schema import SECTIONS, ReportRequest
from rocserve.endpoints.report.sections import DATA_FIELDS, Sent, fields_by_section, names_segments
from rocserve.errors import Path, RequestError, invalid
from rocserve.frozen import frozen
from rocserve.planning.outputs import Output
from rocserve.planning.plan import Plan
from rocserve.schemas.labelling import LabellingFields
from rocserve.schemas.requests import Request

# A section either honours these or is left out. It may go without any other option.
_ESSENTIAL = DATA_FIELDS | Request.model_fields.keys() | LabellingFields.model_fields.keys()
# Without one of these, the comparison would give a verdict on another question.
_ESSENTIAL_TO_COMPARE = _ESSENTIAL | {"thresholds", "min_confidence", "min_accuracy", "decide_on"}
# The monitor settles whether a null label is allowed, and the threshold options whether one-hot truth is multilabel.
_PLANNED_FIRST = ("monitor", "compare", "threshold")

# For each option, and each entry of one that is an object: its first error, or None once a section has accepted it.
_Rejections = dict[Path, RequestError | None]


@frozen
class ReportPlan:
    request: ReportRequest
    sections: dict[str, Plan]
    left_out: dict[str, str]
    """For each section that does not apply, its endpoint's error message."""

    @property
    def rows(self) -> int:
        return max(section.rows for section in self.sections.values())


def plan(request: ReportRequest, context: Context) -> ReportPlan:
    """The plans of the sections that the rows allow. An option is an error only if no section accepts it."""
    by_section, rejections = fields_by_section(request, context.provenance.unused), _Rejections()
    plans: dict[str, Plan] = {}
    failures: dict[str, RequestError] = {}
    settled: Sent = {}
    context = replace(context, pending=_pending(request))
    for name in dict.fromkeys(name for name in (*_PLANNED_FIRST, *SECTIONS) if name in by_section):
        try:
            _check_takes_estimate(request, SECTIONS[name])
            own = replace(context, pending=None) if name == "monitor" else context
            plans[name] = _plan(SECTIONS[name], by_section[name] | settled, own, rejections)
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
    if rejection := next(filter(None, rejections.values()), None):
        raise rejection
    _check_targets(request, by_section, plans, failures)
    left_out = {name: failures[name].faults[0].message for name in SECTIONS if name in failures}
    return ReportPlan(request, _sharing_sorts({name: plans[name] for name in SECTIONS if name in plans}), left_out)


def _pending(request: ReportRequest) -> Bools | None:
    """The rows whose labels are not final, by `labelled_until` or `label_delay` or because none so recent has come."""
    stated, times, labels = pending_rows(request.options_of(MonitorRequest)), vars(request).get("times"), request.labels
    if times is None or labels is None or len(labels) != len(times.seconds) or (null := nulls_of(labels)) is None:
        return stated
    # Rows that are more recent than every labelled one are taken to have their labels still to come.
    is_later: Bools = times.seconds > np.fmax.reduce(times.seconds[~null], initial=np.nan)
    if not is_later.any():
        return stated
    return is_later if stated is None else is_later | stated


def _check_takes_estimate(request: ReportRequest, section: AnyEndpoint) -> None:
    if request.given().get("unlabelled") == "estimate" and not issubclass(section.request, LabellingFields):
        raise invalid((), f"{section.path} does not estimate for unlabelled rows, and the labelled ones may mislead.")


def _plan(section: AnyEndpoint, fields: Sent, context: Context, rejections: _Rejections) -> Plan:
    """A section's plan, without the options that its endpoint rejects. Another section may have a use for them."""
    essential = _ESSENTIAL_TO_COMPARE if section is SECTIONS["compare"] else _ESSENTIAL
    while True:
        try:
            checked: Plan = section.plan(section.request.model_construct(**fields), context)
        except RequestError as error:
            path = error.faults[0].path
            if error.status != 422 or not path or path[0] not in fields or path[0] in essential:
                raise
            name, fields = str(path[0]), dict(fields)
            value = fields.pop(name)
            if is_entry := isinstance(value, dict) and len(path) > 1 and path[1] in value:
                fields[name] = {key: entry for key, entry in value.items() if key != path[1]}
            rejections.setdefault(path[: 1 + is_entry], error)
            continue
        entries = [(name, key) for name, value in fields.items() if isinstance(value, dict) for key in value]
        rejections.update(dict.fromkeys([*((name,) for name in fields), *entries]))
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
    distinct: list[tuple[Floats, Output]] = []

    def shared(output: Output) -> Output:
        if (scores := output.scores) is None:
            return output
        for seen, other in distinct:
            is_same_way = other.higher_is_positive == output.higher_is_positive
            if is_same_way and (seen is scores or np.array_equal(seen, scores)):
                return replace(output, sorts=other.sorts)
        distinct.append((scores, replace(output, sorts={})))
        return distinct[-1][1]

    return {name: replace(plan, outputs=list(map(shared, plan.outputs))) for name, plan in plans.items()}
