"""The request and the response of `/report`."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NotRequired, TypeVar, cast

from pydantic import Field, create_model
from typing_extensions import TypedDict

from rocserve.endpoints import calibration, compare, decision, gain, monitor, pr, roc, slices, threshold
from rocserve.endpoints.calibration.schema import CalibrationResponse
from rocserve.endpoints.compare.schema import CompareResponse
from rocserve.endpoints.decision.schema import DecisionResponse
from rocserve.endpoints.endpoint import AnyEndpoint
from rocserve.endpoints.gain.schema import GainResponse
from rocserve.endpoints.monitor.schema import MonitorResponse
from rocserve.endpoints.pr.schema import PrResponse
from rocserve.endpoints.roc.schema import RocResponse
from rocserve.endpoints.slices.schema import SlicesResponse
from rocserve.endpoints.threshold.schema import ThresholdResponse
from rocserve.schemas.columns import Label
from rocserve.schemas.help_texts import help_text
from rocserve.schemas.numbers import Whole
from rocserve.schemas.requests import Request, Task, is_changed
from rocserve.schemas.responses import Example, WithData, WithSampling, WithSource, WithTargets, doc

OfSection = TypeVar("OfSection", bound=Request)

# In the order of the response. Where two have a field of one name, the report's is that of the first.
SECTIONS: dict[str, AnyEndpoint] = {
    package.ENDPOINT.name: package.ENDPOINT
    for package in (compare, roc, pr, threshold, calibration, decision, gain, slices, monitor)
} | {"baseline_calibration": calibration.ENDPOINT}


def _fields_of_sections() -> dict[str, Any]:
    fields: dict[str, Any] = {}
    requests = [section.request for section in SECTIONS.values()]
    for name in dict.fromkeys(name for request in requests for name in request.model_fields):
        takers = [request for request in requests if name in request.model_fields]
        first, text = takers[0].model_fields[name], help_text(takers[0], name)
        typed: Any = Annotated[first.rebuild_annotation(), Field(json_schema_extra=first.json_schema_extra)]
        if first.default is None or all(taker.model_fields[name].default == first.default for taker in takers):
            fields[name] = typed, Field(first.default, description=text)
        else:
            # A default here would overrule the other section's, once a generated client sent it.
            fields[name] = typed | None, Field(None, description=f"{text} Each section has its endpoint's default.")
    return fields


if TYPE_CHECKING:
    _SectionFields = Request
else:
    _SectionFields = create_model("SectionFields", __base__=Request, **_fields_of_sections())


class ReportRequest(_SectionFields):
    """Whatever the other endpoints take, for one model or several."""

    endpoint: ClassVar[str] = "/report"
    searches_other_columns: ClassVar[bool] = True

    max_slices: Annotated[Whole, Field(ge=0, le=100)] = 5
    """The most slices to return. With 0 there is no search, and a table's other columns are not read."""
    also_positive: Annotated[list[Label], Field(max_length=100, fail_fast=True)] | None = None
    """Other labels that mean the same as `positive_label`, such as a misspelling of it."""

    def given(self) -> dict[str, Any]:
        """The fields that differ from their defaults. A null `threshold` counts, since it is a mistake to reject."""
        sent = ((name, field.default, getattr(self, name)) for name, field in type(self).model_fields.items())
        return {
            name: value
            for name, default, value in sent
            if is_changed(value, default) or (name == "threshold" and name in self.model_fields_set)
        }

    def options_of(self, kind: type[OfSection]) -> OfSection:
        """The fields that an endpoint takes, for code that words or draws its response."""
        fields = {name: sent for name, sent in self.given().items() if name in kind.model_fields}
        return cast(OfSection, kind.model_construct(**fields))


class Finding(TypedDict):
    """One thing that the estimates show."""

    code: Annotated[str, doc("The kind of finding, such as `weak_slice`. More may be added.")]
    message: Annotated[str, doc("The finding in plain words.")]
    pointer: Annotated[str, doc("A JSON Pointer to its evidence in this response.")]


class ReportResponse(WithData, WithSampling, WithSource, WithTargets):
    """The findings, then the response of each endpoint that applies. A section for one model is of the challenger."""

    findings: Annotated[list[Finding], doc("At most ten, the most important first.")]
    examples: NotRequired[Annotated[list[Example], doc("With `examples`: the errors that `threshold` lists.")]]
    task: Annotated[Task, doc("The kind of problem that the request was read as.")]
    compare: NotRequired[Annotated[CompareResponse, doc("With `models` or `arms`.")]]
    roc: NotRequired[Annotated[RocResponse, doc("With scores.")]]
    pr: NotRequired[Annotated[PrResponse, doc("With scores.")]]
    threshold: NotRequired[Annotated[ThresholdResponse, doc("With a threshold, probabilities or predictions.")]]
    calibration: NotRequired[Annotated[CalibrationResponse, doc("With probabilities.")]]
    decision: NotRequired[Annotated[DecisionResponse, doc("With binary probabilities.")]]
    gain: NotRequired[Annotated[GainResponse, doc("With binary scores.")]]
    slices: NotRequired[Annotated[SlicesResponse, doc("A search of the segments, or else of a table's other columns.")]]
    monitor: NotRequired[Annotated[MonitorResponse, doc("With `times`, for a binary or multiclass problem.")]]
    baseline_calibration: NotRequired[
        Annotated[CalibrationResponse, doc("With `models`: the baseline's, on all rows.")]
    ]
    files: NotRequired[Annotated[list[str], doc("The names of the files that were read, without their folders.")]]
    merged_labels: NotRequired[
        Annotated[dict[str, list[str]], doc("By class, or by `positive` and `negative`: its labels, if several.")]
    ]
    left_out: Annotated[dict[str, str], doc("For a section that these rows do not allow: what its endpoint says.")]
