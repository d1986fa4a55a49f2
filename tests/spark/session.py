"""A local Spark, for the tests and the benchmark."""

from contextlib import contextmanager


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
    with SparkSession.builder.config(map=defaults | settings).getOrCreate() as spark:
        yield spark
