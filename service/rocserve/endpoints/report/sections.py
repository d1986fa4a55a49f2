"""Which of a report's fields go to which section. Each section's own request class says what it takes."""

from typing import Any

from rocserve.dataset.columns import columns_of
from rocserve.dataset.models import check_one_each
from rocserve.endpoints.report.schema import SECTIONS, ReportRequest
from rocserve.errors import echo, invalid
from rocserve.metrics import DIRECTED, PAIR_METRICS
from rocserve.schemas.categories import Categories
from rocserve.schemas.fields import OUTPUT_FIELDS, TRUTH_FIELDS
from rocserve.schemas.provenance import UnusedColumns
from rocserve.schemas.requests import Fields, TargetFields
from rocserve.spelling import canonical

Sent = dict[str, Any]

# Without one of these, the estimates would be of other rows, or mean something else.
DATA_FIELDS = frozenset(
    {*OUTPUT_FIELDS, *TRUTH_FIELDS, "confidences", "abstain", "models", "arms", "direction", "directions"}
)
# A section that is there only if one of these fields is.
_ASKED_BY = {
    "compare": ("models", "arms"),
    "slices": ("segments", "numeric_segments"),
    "monitor": ("times",),
    "baseline_calibration": ("models",),
}

_SEGMENT_FIELDS = ("segments", "numeric_segments", "segment_bins", "segment_edges", "cross")
# These mean something else on that endpoint, or change nothing there.
_WITHHELD = {
    "threshold": ("thresholds",),
    "decision": ("thresholds",),
    "gain": ("bins",),
    "slices": ("cross", "prevalence"),
    "baseline_calibration": (*_SEGMENT_FIELDS, "gaps", "references", "targets", "gate_segments"),
}
_OF_EACH_MODEL = {"thresholds": "threshold", "directions": "direction"}


def fields_by_section(request: ReportRequest, unused: UnusedColumns | None) -> dict[str, Sent]:
    """The fields of each section that could apply. Rejects a field that is only for sections not asked for."""
    sent = _with_one_positive(request.given())
    if "models" not in sent and "arms" not in sent:
        sent = _of_one_model(sent, 1, 0)
    asked = {name for name in SECTIONS if name not in _ASKED_BY or not sent.keys().isdisjoint(_ASKED_BY[name])}
    if unused and (unused.segments or unused.numeric_segments or unused.ids or unused.dates or unused.error):
        asked.add("slices")
    if sent.get("max_slices") == 0 or (unused and "slices" not in asked):
        asked.discard("slices")
        sent.pop("max_slices", None)
    sections = {}
    for name in (name for name in SECTIONS if name in asked):
        kind = SECTIONS[name].request
        own = _for_models(name, kind, sent)
        if own.keys() & DATA_FIELDS <= kind.model_fields.keys():
            sections[name] = _taken(name, kind, own)
    _reject_unasked(sent, asked)
    return sections


def names_segments(sent: Sent) -> bool:
    return not sent.keys().isdisjoint(_ASKED_BY["slices"])


def _with_one_positive(sent: Sent) -> Sent:
    """The fields, with the labels in `also_positive` spelled as the positive one."""
    if not (others := sent.pop("also_positive", None)):
        return sent
    if "positive_label" not in sent or "labels" not in sent:
        raise invalid(("also_positive",), "This needs `labels` and a `positive_label`. Send those too.")
    labels, positive, wanted = sent["labels"], sent["positive_label"], set(map(canonical, others))
    # The names of joined labels include those that only unmatched rows of `truth` have.
    if absent := wanted.difference(map(canonical, labels.names)):
        raise invalid(("also_positive",), f"No row has the label {echo(min(absent))}. Correct or remove it.")
    names = [positive if canonical(name) in wanted else name for name in labels.names]
    return sent | {"labels": Categories(labels.codes, names)}


def _for_models(name: str, kind: type[Fields], sent: Sent) -> Sent:
    """The fields, for as many models as a section takes."""
    if "models" not in sent or name == "compare":
        return sent
    models = sent["models"]
    names = [model.name for model in models]
    baseline, challenger = pair = searched_pair(names, sent.get("baseline"))
    if "models" not in kind.model_fields:
        rest = {field: value for field, value in sent.items() if field not in ("models", "baseline")}
        own_model = baseline if name == "baseline_calibration" else challenger
        if models[own_model].predictions is None:
            rest.pop("abstain", None)
        if models[own_model].scores is None and models[own_model].score_matrix is None:
            rest.pop("direction", None)
        if "decide_on" in rest:
            rest["decide_on"] = [metric for metric in rest["decide_on"] if metric not in PAIR_METRICS]
        return _of_one_model(rest, len(models), own_model) | columns_of(models[own_model])
    if name != "slices":
        return sent
    own = {field: sent[field] for field in ("models", *_OF_EACH_MODEL) if len(sent.get(field, ())) == len(models)}
    return sent | {field: [each[at] for at in pair] for field, each in own.items()} | {"baseline": names[baseline]}


def searched_pair(names: list[str], baseline: str | None) -> tuple[int, int]:
    """The baseline or else the first model; and the last of the others, which the sections for one model are of."""
    first = names.index(baseline) if baseline in names else 0
    return first, max(set(range(len(names))) - {first})


def _of_one_model(sent: Sent, models: int, index: int) -> Sent:
    """The fields, with one model's entry of each list that has one for every model."""
    own = dict(sent)
    for several, one in _OF_EACH_MODEL.items():
        if (entries := own.pop(several, None)) is None:
            continue
        check_one_each(several, entries, models, "model")
        if one in own:
            raise invalid((several,), f"This takes the place of `{one}`, which is given too. Send one of the two.")
        if entries[index] not in (None, "higher"):
            own[one] = entries[index]
    return own


def _taken(name: str, kind: type[Fields], sent: Sent) -> Sent:
    withheld = _WITHHELD.get(name, ())
    fields = {field: value for field, value in sent.items() if field in kind.model_fields and field not in withheld}
    if "targets" in fields:
        # A name that is no endpoint's metric stays, to be rejected.
        assert issubclass(kind, TargetFields)
        others = {*DIRECTED} - {*kind.target_metrics}
        fields["targets"] = {metric: bound for metric, bound in fields["targets"].items() if metric not in others}
    return fields


def _reject_unasked(sent: Sent, asked: set[str]) -> None:
    for field in sent:
        takers = [name for name, section in SECTIONS.items() if field in section.request.model_fields]
        if asked.isdisjoint(takers):
            needed = " or ".join(f"`{each}`" for name in takers for each in _ASKED_BY[name])
            raise invalid((field,), f"This needs {needed}. Leave it out, or send that too.")
