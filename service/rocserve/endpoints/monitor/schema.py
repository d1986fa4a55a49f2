"""The request and the response of `/monitor`."""

from typing import Annotated, ClassVar, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from rocserve.endpoints.compare.schema import DecidingMetrics, Margins
from rocserve.schemas.columns import NumberColumn, SegmentColumn
from rocserve.schemas.durations import Duration
from rocserve.schemas.numbers import Number, Whole
from rocserve.schemas.requests import (
    AbstainFields,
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
    AlarmKind,
    Condition,
    Data,
    Difference,
    Estimate,
    Metrics,
    WithSource,
    WithWarnings,
    doc,
)
from rocserve.schemas.times import PeriodLength, Time, TimeColumn

OutputName = Literal["scores", "predictions", "confidences"]


class MonitorRequest(CostFields, DirectionFields, RangeFields, MatrixFields, AbstainFields, Request):
    """A binary or multiclass problem with a time for each row. A null label has not come yet; `labels` is optional."""

    endpoint: ClassVar[str] = "/monitor"
    needs_labels: ClassVar[bool] = False

    times: TimeColumn | None = None
    """When each row was scored: ISO 8601 text, or seconds since 1970."""
    features: dict[str, SegmentColumn] | None = None
    """Named categorical inputs of the model. Each is watched for drift, its share of nulls included."""
    numeric_features: dict[str, NumberColumn] | None = None
    """Named numeric inputs of the model. Each is watched for drift, its share of nulls included."""
    period: PeriodLength = "day"
    """The length of a period. Weeks start on Monday."""
    timezone: Annotated[str, Field(max_length=100)] = "UTC"
    """An IANA name, such as `Europe/Paris`. Periods are cut in it, and times without an offset are read in it."""
    reference_until: Time | None = None
    """The periods that start before this time are the reference. By default it is their first quarter, up to 28."""
    as_of: Time | None = None
    """The time of the call. Periods run up to it, and its own is unfinished. The command and functions take `now`."""
    labelled_until: Time | None = None
    """Periods that end after this time are not judged on their labels, which are still coming."""
    label_delay: Duration | None = None
    """How long labels take, such as `45d` or `12h`. `labelled_until` is then `as_of`, or the last time, less this."""
    threshold: Number | None = None
    """Adds the metrics at this threshold, lets F1 raise an alarm, and watches the share that is predicted positive."""
    margin: Annotated[Number, Field(ge=0)] = 0.02
    """The loss that raises no alarm, in metrics bounded by 1."""
    margins: Margins | None = None
    """In place of `margin`, for single metrics: each one's own, in its own units."""
    class_margin: Annotated[Number, Field(ge=0, le=1)] | None = None
    """The loss in a class's recall that raises no alarm. By default 0.05, or `margin` if larger; 1 watches no class."""
    decide_on: DecidingMetrics | None = None
    """The metrics that can raise `degraded`. By default the two areas for binary scores, else `accuracy` and `f1`."""
    max_psi: Annotated[Number, Field(ge=0)] = 0.1
    """The population stability index up to which a change in a column's values raises no alarm."""


class PeriodData(Data):
    """The rows behind a result. All members but `unlabelled` and `dropped` are of the labelled rows."""

    unlabelled: Annotated[Whole, doc("Rows whose label has not come, with `counts` expanded.")]  # type: ignore[misc]


class Span(TypedDict):
    """The metrics of a stretch of time."""

    start: Annotated[str, doc("Its first moment, in ISO 8601 with the offset of `timezone`.")]
    end: Annotated[str, doc("The first moment after it.")]
    data: Annotated[PeriodData, doc("Its rows.")]
    auc: Annotated[Estimate, AUC]
    partial_auc_standardized: NotRequired[Annotated[Estimate, STANDARDIZED]]
    average_precision: Annotated[Estimate, AVERAGE_PRECISION]
    brier: NotRequired[Annotated[Estimate, doc("If it is in `decide_on`: the mean squared error.")]]
    log_loss: NotRequired[Annotated[Estimate, doc("If it is in `decide_on`: the log loss.")]]
    metrics: NotRequired[Annotated[Metrics | None, doc("With a `threshold` or predicted classes: their metrics.")]]
    flagged_rate: NotRequired[Annotated[Estimate, doc("The share of all rows that is predicted positive.")]]


class Period(Span):
    """An hour, day, week or month. Only those after the reference have the last four members."""

    in_reference: Annotated[bool, doc("Whether it is part of the reference.")]
    changes: NotRequired[
        Annotated[
            dict[str, Difference] | None,
            doc(
                "By metric: this period minus the reference's mean, both at the reference's prevalence. The intervals "
                "are of sampling error, and Bonferroni-adjusted over the periods. Null if the period is not judged."
            ),
        ]
    ]
    not_judged: NotRequired[
        Annotated[
            str | None,
            doc(
                "Null if judged on labels; else `unfinished`, `labels_pending`, `too_few_labels`, or `undefined` if "
                "both classes occur and yet no deciding metric has a value."
            ),
        ]
    ]
    psi: NotRequired[Annotated[Estimate, doc("The population stability index of the scores, or else the predictions.")]]
    alarms: NotRequired[Annotated[list[AlarmKind], doc("The kinds of alarm that stand in this period.")]]


class Alarm(TypedDict):
    """One episode in one watched quantity. Its three times are the starts of periods."""

    kind: Annotated[AlarmKind, doc("Whether a metric got worse, a distribution moved, or rows or labels stopped.")]
    metric: Annotated[
        str,
        doc(
            "A metric's name; for `drifted`, one of `null_rate`, `mean_rank`, `rank_spread`, `share`, `flagged_rate` "
            "and `psi`; for `missing`, `rows` or `labels`."
        ),
    ]
    since: Annotated[str, doc("The period in which the change is estimated to have begun.")]
    raised: Annotated[str, doc("The period in which the evidence became sufficient.")]
    until: Annotated[str | None, doc("The period that showed the recovery; null while the alarm stands.")]
    before: Annotated[Number, doc("The mean of the earlier periods outside alarms.")]
    after: Annotated[Number, doc("The mean of the episode's periods.")]
    conditions: NotRequired[Annotated[list[Condition], doc("The segment, if the alarm is about one.")]]
    label: NotRequired[Annotated[str, doc("The class, if the alarm is about one.")]]
    feature: NotRequired[Annotated[str, doc("The feature, if the alarm is about one.")]]
    category: NotRequired[Annotated[str, doc("For a feature's `share`: the value. Absent for all rarer values.")]]
    output: NotRequired[Annotated[OutputName, doc("For drift in the model's own output: which part of it.")]]


class MonitorResponse(WithSource, WithWarnings):
    """The alarms, and the periods that they rest on."""

    task: Annotated[Task, doc("The kind of problem that the request was read as.")]
    data: Annotated[PeriodData, doc("All rows.")]
    ongoing: Annotated[list[AlarmKind], doc("The kinds of alarm that stand.")]
    alarms: Annotated[list[Alarm], doc("Every episode, in the order in which they were raised.")]
    first_alarm: Annotated[str | None, doc("The `start` of the first period with an alarm.")]
    last_judged: Annotated[str | None, doc("The `start` of the last period that was judged on its labels.")]
    margins: Annotated[dict[str, Number], doc("For each metric that can raise `degraded`: the margin in force.")]
    reference: Annotated[Span, doc("The first periods. Its metrics are the means over them.")]
    periods: Annotated[list[Period], doc("Every period from the first to the last, empty ones too.")]
