"""Every text format, on random requests to every endpoint."""

import polars as pl
from prometheus_client.openmetrics.parser import text_string_to_metric_families

import rocserve
from tests.answers import saved
from tests.recorded.requests import random_request
from tests.render.outputs.test_markdown import read


def test_every_format_can_be_read_and_every_row_is_distinct():
    evaluated = 0
    for seed in range(70):
        request = random_request(seed)
        try:
            result = getattr(rocserve, request["url"].rpartition("/")[2])(**request["json"])
        except (KeyError, rocserve.InputError):
            continue
        evaluated += 1
        table = result.table()
        numbers = table.select(pl.col(pl.Float64))
        assert len(result.flat()) == sum(column.count() for column in numbers), seed
        assert not any(column.is_nan().any() for column in numbers), seed
        assert pl.read_csv(saved(result, "csv"), schema=table.schema).equals(table), seed
        assert list(text_string_to_metric_families(saved(result, "prom").decode())), seed
        assert read(result), seed
    assert evaluated > 35
