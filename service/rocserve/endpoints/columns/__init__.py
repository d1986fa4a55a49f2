"""`/columns`: what a table holds. Reading the table gives the whole response, so nothing is planned or evaluated."""

from rocserve.endpoints.columns import summary
from rocserve.endpoints.endpoint import EXAMPLE_ROWS, Endpoint
from rocserve.schemas.description import ColumnsRequest, ColumnsResponse

ENDPOINT = Endpoint[ColumnsRequest, None](
    operation_id="describeColumns",
    description="What a table holds: each column's type, nulls and values",
    request=ColumnsRequest,
    response=ColumnsResponse,
    example={"label": EXAMPLE_ROWS["labels"], "score": EXAMPLE_ROWS["scores"]},
    plan=lambda *_: None,
    evaluate=lambda _: {},
    summarize=summary.blocks,
    tabulate=summary.tabulate,
)
