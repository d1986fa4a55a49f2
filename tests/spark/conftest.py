import pytest

from tests.spark.session import local_spark

SMALL = {
    "spark.master": "local[2]",
    "spark.driver.memory": "1g",
    "spark.driver.maxResultSize": "2m",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.session.timeZone": "Pacific/Chatham",  # No answer may depend on it.
    # The optimizing compiler costs more than it saves on a few thousand rows.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
}


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    with local_spark(tmp_path_factory.mktemp("spark"), SMALL) as session:
        yield session


@pytest.fixture(scope="session")
def count(spark):
    """`count_scores` on a dictionary of columns, some of which are first cast to other types."""
    import pyarrow as pa

    from rocserve.spark import count_scores

    def counted(columns, casts=(), **arguments):
        frame = spark.createDataFrame(pa.table(columns))
        return count_scores(frame.withColumns({name: frame[name].cast(casts[name]) for name in casts}), **arguments)

    return counted
