"""Evaluate more rows than fit on one machine: Spark counts them by score and label, and the service gets the counts.

Requires the extra `rocserve[spark]`. Read more in the manual: docs/large-data.md.
"""

from rocserve.spark.counting import count_scores
from rocserve.spark.merging import ErrorBound
from rocserve.spark.table import CountTable, ServiceError

__all__ = ["CountTable", "ErrorBound", "ServiceError", "count_scores"]
