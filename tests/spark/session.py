"""A local Spark, for the tests and the benchmark."""

import os
from contextlib import contextmanager
from unittest.mock import patch


@contextmanager
def local_spark(scratch, settings):
    from pyspark.sql import SparkSession

    defaults = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.local.dir": str(scratch),
        "spark.log.level": "ERROR",
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    # With no Python for the executors, a step that needed it would fail.
    with patch.dict(os.environ, SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=str(scratch / "no-python")):
        spark = SparkSession.builder.config(map=defaults | settings).getOrCreate()
    with spark:
        yield spark
