"""What `/monitor` takes and returns."""

from typing import Annotated, ClassVar, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from rocserve.endpoints.compare.schema import DecidingMetrics, Margins
from rocserve.schemas.numbers import Number, Whole
from rocserve.schemas.requests import (
    ConfidenceFields,
    CostFields,
    DirectionFields,
    MatrixFields,
    RangeFields,
    Request,
    Task,
)
from rocserve.schemas.responses import (
    AUC,
    AVERAGE_PRECISION,
    STANDARDIZED,
    Data,
    Difference,
    Estimate,
    Metrics,
    WithSource,
    WithWarnings,
    doc,
)
from rocserve.schemas.times import PeriodLength, Time, TimeColumn

Alarm = Literal["degraded", "drifted"]

DEFAULT_MARGIN = 0.02


class MonitorRequest(CostFields, DirectionFields, RangeFields, MatrixFields, ConfidenceFields, Request):
    """A binary problem with a time for each row. A null label has not come yet, and `labels` may be left out."""

    endpoint: ClassVar[str] = "/monitor"
    needs_labels: ClassVar[bool] = False

    times: TimeColumn | None = None
    """When each row was scored: ISO 8601 text, or seconds since 1970."""
    period: PeriodLength = "day"
    """The length of a period. Weeks start on Monday."""
    timezone: Annotated[str, Field(max_length=100)] = "UTC"
    """An IANA name, such as `Europe/Paris`. Periods are cut in it, and times without an offset are read in it."""
    reference_until: Time | None = None
    """The periods that start before this time are the reference. By default it is their first quarter."""
    labelled_until: Time | None = None
    """Periods that end after this time are not judged on their labels, which are still coming."""
    threshold: Number | None = None
    """Adds the metrics at this threshold, lets F1 raise an alarm, and watches the share of rows that is flagged."""
    margin: Annotated[Number, Field(ge=0)] = DEFAULT_MARGIN
    """The loss that raises no alarm, in metrics bounded by 1. The default widens for one that varies by more."""
    margins: Margins | None = None
    """In place of `margin`, for single metrics: each one's own, in its own units."""
    decide_on: DecidingMetrics | None = None
    """The metrics that can raise `degraded`. By default `auc` and `average_precision`, and `f1` at a threshold."""
    max_psi: Annotated[Number, Field(ge=0)] = 0.1
    """How much drift in the scores raises no alarm, as a population stability index."""


class PeriodData(Data):
    """The rows behind a result. All members but `unlabelled` and `dropped` are of the labelled rows."""

    unlabelled: Annotated[Whole, doc("Rows whose label has not come, with `counts` expanded.")]


class Span(TypedDict):
    """The figures of a stretch of time."""

    start: Annotated[str, doc("Its first moment, in ISO 8601 with the offset of `timezone`.")]
    end: Annotated[str, doc("The first moment after it.")]
    data: Annotated[PeriodData, doc("Its rows.")]
    auc: Annotated[Estimate, AUC]
    partial_auc_standardized: NotRequired[Annotated[Estimate, STANDARDIZED]]
    average_precision: Annotated[Estimate, AVERAGE_PRECISION]
    brier: NotRequired[Annotated[Estimate, doc("If it is in `decide_on`: the mean squared error.")]]
    log_loss: NotRequired[Annotated[Estimate, doc("If it is in `decide_on`: the log loss.")]]
    metrics: NotRequired[Annotated[Metrics | None, doc("At the `threshold`: the metrics of the labelled rows.")]]
    flagged_rate: NotRequired[Annotated[Estimate, doc("At the `threshold`: the share of all rows that is flagged.")]]


class Period(Span):
    """An hour, day, week or month. Only those after the reference have the last three members."""

    in_reference: Annotated[bool, doc("Whether it is part of the reference.")]
    changes: NotRequired[
        Annotated[
            dict[str, Difference] | None,
            doc(
                "By metric: this period minus the reference, at the reference's share of positives. The intervals "
                "hold jointly over all periods. Null without labels of both classes, or past `labelled_until`."
            ),
        ]
    ]
    psi: NotRequired[Annotated[Estimate, doc("The population stability index, on the reference's deciles.")]]
    alarms: NotRequired[Annotated[list[Alarm], doc("`degraded` if it is surely worse; `drifted` if its scores moved.")]]


class MonitorResponse(WithSource, WithWarnings):
    """Each period against the reference."""

    task: Annotated[Task, doc("Always `binary`.")]
    data: Annotated[PeriodData, doc("All rows.")]
    reference: Annotated[Span, doc("The periods that the later ones are held against, taken together.")]
    periods: Annotated[list[Period], doc("Every period from the first to the last, empty ones too.")]
    first_alarm: Annotated[str | None, doc("The `start` of the first period with an alarm.")]
    ongoing: Annotated[list[Alarm], doc("The alarms that stand in the latest period with the rows to judge each.")]
    margins: Annotated[dict[str, Number], doc("For each metric that can raise `degraded`: the margin in force.")]
