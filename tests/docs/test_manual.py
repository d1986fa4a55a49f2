import pytest

from tests.docs.manual import DOCUMENTED_URL, Example, examples, mismatches

OUTPUT = '{"auc": 0.8889, "rows": 6.0, "ok": true, "fpr": [0, 0.5], "models": [{"name": "a"}, {"name": "b"}]}'


@pytest.mark.parametrize(
    "shown", ['{"auc": 0.89}', '{"rows": 6, "ok": true}', '{"fpr": [0.0, 0.50]}', '{"models": [{"name": "b"}]}']
)
def test_part_of_the_output_matches(shown):
    assert mismatches(shown, OUTPUT) == []


@pytest.mark.parametrize(
    "shown",
    [
        '{"auc": 0.88}',
        '{"auc": 0.890}',
        '{"auc": 1}',
        '{"auc": null}',
        '{"ok": 1}',
        '{"area": 0.89}',
        '{"fpr": [0]}',
        '{"rows": 6} {"rows": 6}',
        '{"models": []}',
        '{"models": [{"name": "c"}]}',
        '{"models": [{"name": "b"}, {"name": "a"}]}',
    ],
)
def test_anything_else_does_not(shown):
    assert mismatches(shown, OUTPUT)


def test_only_shell_blocks_that_call_the_service_are_examples():
    call = f"curl {DOCUMENTED_URL}\n"
    text = f"```sh\nmake run\n```\n```sh\n{call}```\n\n```json\n1\n```\n```go\n{call}```\n```sh\n{call}```"
    assert examples(text) == [Example(4, call, "1\n"), Example(14, call, None)]
