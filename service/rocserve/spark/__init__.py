"""Evaluates more rows than one machine holds: Spark counts them by score and label, and the counts are posted.

Needs the extra `rocserve[spark]`.
"""

from rocserve.spark.counting import count_scores
from rocserve.spark.merging import ErrorBound
from rocserve.spark.table import CountTable, ServiceError

__all__ = ["CountTable", "ErrorBound", "ServiceError", "count_scores"]
