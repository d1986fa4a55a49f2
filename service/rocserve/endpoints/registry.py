"""The endpoints, in the order of the API reference. A new one takes its package, and its name here."""

from rocserve.endpoints import (
    calibration,
    columns,
    compare,
    decision,
    gain,
    monitor,
    pr,
    report,
    roc,
    slices,
    threshold,
)
from rocserve.endpoints.endpoint import AnyEndpoint

ENDPOINTS: tuple[AnyEndpoint, ...] = (
    roc.ENDPOINT,
    pr.ENDPOINT,
    threshold.ENDPOINT,
    compare.ENDPOINT,
    calibration.ENDPOINT,
    decision.ENDPOINT,
    gain.ENDPOINT,
    report.ENDPOINT,
    monitor.ENDPOINT,
    slices.ENDPOINT,
    columns.ENDPOINT,
)
BY_NAME = {endpoint.name: endpoint for endpoint in ENDPOINTS}
