"""The function, the command and the service give one answer, or one complaint."""

import json

import httpx
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rocserve
from tests.cli.running import run
from tests.contract import PATHS

OPTIONS = {
    "roc": [{}, {"fpr_range": [0, 0.3]}, {"bootstrap": 20, "seed": 3}, {"direction": "lower", "max_points": 4}],
    "pr": [{}, {"prevalence": 0.01}, {"prevalence_sweep": [0.1, 0.5]}],
    "threshold": [{}, {"optimize": "f1"}, {"min_precision": 0.99, "assured": True}, {"threshold": 0.3, "cost_fn": 5}],
    "compare": [{"baseline": "a"}, {"margin": 0.05, "threshold": 0.5}, {"decide_on": ["auc"], "confidence": 0.8}],
    "calibration": [{}, {"bins": 3, "binning": "quantile"}],
    "gain": [{}, {"bins": 4}],
}


@st.composite
def requests(draw):
    name = draw(st.sampled_from(list(OPTIONS)))
    random, rows = np.random.default_rng(draw(st.integers(0, 999))), draw(st.integers(1, 80))
    labels = draw(st.sampled_from([[0, 1], [False, True], [-1, 1], ["no", "yes"]]))
    columns = {
        "labels": random.choice(labels, rows),
        **{model: random.random(rows).round(draw(st.sampled_from([1, 17]))) for model in "ab"},
        "weights": random.uniform(0.5, 2, rows),
        "clusters": random.integers(12, size=rows),
        "segments": random.choice(["x", "é", "a,b"], rows),
    }
    used = draw(st.lists(st.sampled_from(["weights", "clusters", "segments"]), unique=True))
    options = draw(st.sampled_from(OPTIONS[name])) | ({"positive_label": "yes"} if "yes" in labels else {})
    return name, pl.DataFrame(columns), ["labels", *used], options


def as_arrays(name, frame, used, convert):
    fields = {field: convert(frame[field]) for field in used}
    if "segments" in fields:
        fields["segments"] = {"segments": fields["segments"]}
    if name == "compare":
        return fields | {"models": [{"name": model, "scores": convert(frame[model])} for model in "ab"]}
    return fields | {"scores": convert(frame["a"])}


@pytest.fixture(scope="module")
def client(server):
    with httpx.Client(base_url=server.url, timeout=60) as client:
        yield client


@settings(max_examples=80)
@given(request=requests())
def test_all_three_agree(client, tmp_path_factory, request):
    name, frame, used, options = request
    function, file = getattr(rocserve, name), tmp_path_factory.getbasetemp() / "agreement.csv"
    frame.write_csv(file)
    named = (
        {field: field for field in used} | ({"models": ["a", "b"]} if name == "compare" else {"scores": "a"}) | options
    )
    query = [(key, str(one)) for key, value in named.items() for one in (value if isinstance(value, list) else [value])]
    words = [name, file, *map("=".join, query)]
    arrays = as_arrays(name, frame, used, pl.Series.to_numpy) | options

    of_json = client.post(PATHS[name], json=as_arrays(name, frame, used, pl.Series.to_list) | options)
    if of_json.is_error:
        with pytest.raises(rocserve.InputError) as raised:
            function(**arrays)
        assert str(raised.value).splitlines() == [fault["message"] for fault in of_json.json()["errors"]]
        assert run(*words).status == 2
        return
    assert function(**arrays).to_dict() == of_json.json()

    def of_table(accept):
        headers = {"Content-Type": "text/csv", "Accept": accept}
        return client.post(PATHS[name], params=query, content=file.read_bytes(), headers=headers)

    answer, result = of_table("application/json").json(), function(frame, **named)
    assert result.to_dict() == json.loads(run(*words, "--json").out) == answer
    assert f"{result}\n" == run(*words).out == of_table("text/plain").text
    assert {key: value for key, value in answer.items() if key != "columns_used"} == of_json.json()
