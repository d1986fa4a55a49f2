"""Each function's docstring, in numpydoc format. The tests run the examples."""

import textwrap
from typing import NamedTuple

from rocserve.endpoints.endpoint import AnyEndpoint
from rocserve.library.signatures import TABLE_HELP, keywords


class Notes(NamedTuple):
    """The parts of a docstring that do not come from the schemas. An endpoint needs none of them."""

    page: str = "api"
    references: tuple[str, ...] = ()
    example: str = ""


_ROWS = "labels=[1, 1, 0, 0], scores=[0.9, 0.4, 0.6, 0.1]"
_DELONG = (
    "DeLong et al. (1988). Comparing the areas under two or more correlated receiver operating characteristic curves. "
    "Biometrics 44."
)
_NOTES = {
    "roc": Notes(references=(_DELONG,), example=f">>> rocserve.roc({_ROWS}).auc.value\n0.75"),
    "pr": Notes(
        references=("Davis and Goadrich (2006). The relationship between precision-recall and ROC curves. ICML.",),
        example=f">>> round(rocserve.pr({_ROWS}).average_precision.value, 3)\n0.833",
    ),
    "threshold": Notes(
        references=("Wilson (1927). Probable inference, the law of succession, and statistical inference. JASA 22.",),
        example=f"""\
A row is predicted positive when its score is at least the threshold.

>>> result = rocserve.threshold({_ROWS}, optimize="f1")
>>> result.threshold, result.metrics.f1.value
(0.4, 0.8)""",
    ),
    "compare": Notes(
        "gate",
        (_DELONG, "Holm (1979). A simple sequentially rejective multiple test procedure. Scand. J. Statistics 6."),
        """\
>>> models = {"old": [0.9, 0.4, 0.6, 0.1], "new": [0.9, 0.7, 0.6, 0.1]}
>>> result = rocserve.compare(labels=[1, 1, 0, 0], models=models, baseline="old")
>>> result.comparisons[0].auc.value, result.verdict
(0.25, 'inconclusive')""",
    ),
    "calibration": Notes(
        references=("Cox (1958). Two further applications of a model for binary regression. Biometrika 45.",),
        example=f">>> round(rocserve.calibration({_ROWS}).brier.value, 3)\n0.185",
    ),
    "decision": Notes(
        "decisions",
        ("Vickers and Elkin (2006). Decision curve analysis. Medical Decision Making 26.",),
        f">>> rocserve.decision({_ROWS}, thresholds=[0.2]).curve.net_benefit\narray([0.4375])",
    ),
    "gain": Notes(
        references=("Ling and Li (1998). Data mining for direct marketing: problems and solutions. KDD.",),
        example=f">>> rocserve.gain({_ROWS}, bins=4).quantiles.lift.round(2).tolist()\n[2.0, 1.0, 1.33, 1.0]",
    ),
    "report": Notes("report"),
    "monitor": Notes(
        "monitoring",
        ("Yurdakul and Naranjo (2020). Statistical properties of the population stability index. J. Risk Model Val.",),
    ),
    "slices": Notes(
        "segments",
        ("van Klaveren et al. (2016). A new concordance measure for risk prediction models. Stat Med 35.",),
    ),
    "columns": Notes(
        "tables",
        example="""\
>>> import polars
>>> [label] = rocserve.columns(polars.DataFrame({"label": ["spam", "ham", "ham", None]})).columns
>>> label.missing, label.values, label.counts
(1, ['ham', 'spam'], [2, 1])""",
    ),
}


def docstring(endpoint: AnyEndpoint, *, brief: bool = False) -> str:
    """The function's docstring. The brief form, for the stub, lists no parameters or fields: editors do that."""
    notes = _NOTES.get(endpoint.name, Notes())
    parameters = {"table": TABLE_HELP} | {keyword.name: keyword.description for keyword in keywords(endpoint)}
    fields = ", ".join(f"`{name}`" for name in endpoint.response.__annotations__)
    returns = f"The response of `POST {endpoint.path}`, with its fields as attributes."
    returns += "" if brief else f" Depending on the options, they are {fields}."
    raises = "If the input cannot be evaluated. The message says what is wrong, where, and how to correct it."
    arguments = "".join(f"...     {name}={value!r},\n" for name, value in endpoint.example.items())
    sections = {
        "Parameters": "" if brief else _definitions(parameters),
        "Returns": _definitions({"Result": returns}),
        "Raises": "" if brief else _definitions({"InputError": raises}),
        "References": "\n".join(f".. [{number}] {text}" for number, text in enumerate(notes.references, 1)),
        "Examples": notes.example or f">>> result = rocserve.{endpoint.name}(\n{arguments}... )",
    }
    body = "\n\n".join(f"{title}\n{'-' * len(title)}\n{text}" for title, text in sections.items() if text)
    return f"{endpoint.description}.\n\nRead more in the manual: docs/{notes.page}.md and docs/python.md.\n\n{body}\n"


def _definitions(terms: dict[str, str]) -> str:
    return "\n".join(f"{term}\n{textwrap.indent(textwrap.fill(text, 110), '    ')}" for term, text in terms.items())
