"""Folders as Spark itself writes them are read as they are."""

import pytest

import rocserve

pytestmark = pytest.mark.system("Spark")


@pytest.mark.parametrize("format_name", ["parquet", "json", "csv"])
def test_predictions_are_read_from_their_folder(spark, format_name, tmp_path):
    from pyspark.ml.functions import array_to_vector

    rows = "(1, 0.9D, 'a'), (0, 0.7D, 'a'), (1, 0.4D, 'b'), (0, 0.2D, 'b')"
    table = spark.sql(f"""SELECT *, 'say "no", twice' AS note FROM VALUES {rows} AS t(label, score, day)""")
    fields = {}
    if format_name != "csv":
        table = table.selectExpr("*", "array(1 - score, score) AS p").withColumn("p", array_to_vector("p"))
        fields = {"score_matrix": "p"}
    table.repartition(3).write.partitionBy("day").save(str(tmp_path / "out"), format_name, header=True)
    result = rocserve.roc(tmp_path / "out", segments=["day", "note"], **fields)
    assert result.auc.value == 0.75
    assert [segment.value for segment in result.segments] == ["a", "b", 'say "no", twice']
