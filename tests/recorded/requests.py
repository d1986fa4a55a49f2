"""Random requests over all endpoints and options. Most are valid, and the rest cover the errors."""

import csv
import io

from tests.recorded.rows import Dice, Rows

_SHARED = "weights counts clusters prevalence confidence "
_GAPS = "gaps references "
_CURVES = "direction bootstrap max_points "
_THRESHOLD = "threshold optimize beta cost_fp cost_fn costs_fp costs_fn top_k "
_GATE = "margin margins decide_on "
_COMPARE = _CURVES + _THRESHOLD + _GATE + "average groups k fpr_range tpr_range targets binned sequential "
_OPTIONS = {
    "/curves/roc": _CURVES + _GAPS + "average groups fpr_range tpr_range targets binned at_fpr at_tpr",
    "/curves/pr": _CURVES + _GAPS + "average groups k targets binned prevalence_sweep",
    "/curves/gain": _CURVES + _GAPS + "bins",
    "/curves/calibration": _GAPS + "average bins binning",
    "/curves/decision": "",
    "/metrics/threshold": _THRESHOLD + _GAPS + "average direction targets threshold_sweep",
    "/compare": _COMPARE,
    "/monitor": _GATE + "threshold fpr_range tpr_range direction beta cost_fp cost_fn",
    "/slices": "direction margin threshold max_slices",
    "/report": _COMPARE + _GAPS + "at_fpr at_tpr prevalence_sweep threshold_sweep bins binning max_slices",
    "/columns": "",
}
# The endpoints with the most options come up most often.
_FREQUENCIES = {"/columns": 1, "/curves/roc": 6, "/metrics/threshold": 10, "/compare": 10, "/report": 6}
_PATHS = [path for path in _OPTIONS for _ in range(_FREQUENCIES.get(path, 4))]
_BINARY_ONLY = ("/curves/gain", "/curves/decision", "/monitor", "/slices", "/columns")
_VALUES = {
    "confidence": [0.5, 0.9, 0.999],
    "prevalence": [0.01, 0.7],
    "direction": ["lower"],
    "bootstrap": [20, 50],
    "fpr_range": [[0, 0.25], [0.5, 1]],
    "tpr_range": [[0.5, 1]],
    "at_fpr": [[0, 0.3]],
    "at_tpr": [[0.5, 1]],
    "prevalence_sweep": [[0.3, 0.001]],
    "threshold_sweep": [[0.75, 0.25, 9]],
    "binned": [True],
    "k": [1, 3],
    "top_k": [2],
    "beta": [0.5, 2],
    "cost_fp": [0, 3],
    "cost_fn": [5],
    "margin": [0.02, 0.3],
    "bins": [1, 3, 20],
    "binning": ["quantile"],
    "max_slices": [1, 10],
}
_CHOSEN = [
    *({"optimize": name} for name in ("f1", "f_beta", "youden", "mcc", "accuracy", "balanced_accuracy", "cost")),
    {"optimize": "mcc", "max_fpr": 0.5},
    {"optimize": "precision", "min_recall": 0.5},
    {"optimize": "recall", "max_flagged": 10},
    {"min_precision": 0.6},
    {"min_precision": 0.5, "assured": True},
    {"min_recall": 0.25, "assured": True},
    {"max_fpr": 0.1},
    {"max_flagged_rate": 0.3},
]
_CHOOSING = {name for choice in _CHOSEN for name in choice}
_THRESHOLD_METRICS = ["accuracy", "balanced_accuracy", "precision", "recall", "specificity", "npv", "fpr", "f1", "mcc"]
_FAULTS = [{"confidence": 95}, {"treshold": 0.5}, {"weights": [1]}, {"labels": []}, {"positive_label": "maybe"}]
_FAULTS += [{"max_points": 1}, {"task": "multilabel"}, {"seed": 1}, {"cross": True}, {"baseline": "nobody"}]


def random_request(seed):
    """A request, as the keyword arguments of `httpx.Client.post`."""
    dice = Dice(seed)
    path = dice.pick(*_PATHS)
    task = "binary" if path in _BINARY_ONLY else dice.pick("binary", "binary", "multiclass", "multilabel")
    needs_many_rows = path in ("/monitor", "/slices") or (path in ("/compare", "/report") and dice.chance(0.35))
    size = dice.pick(60, 300, 600, 1000) if needs_many_rows else dice.pick(2, 7, 30, 30, 80, 80, 250)
    if seed % 200 == 199:
        # Long columns are read, sorted and binned by other code than short ones.
        size = 140_000 if task == "binary" else 40_000
    rows = Rows(dice, task, size)
    fields = rows.labels() | _outputs(rows, path)
    _add_options(rows, path, fields)
    if dice.chance(0.12):
        _remove_cells(rows, fields)
    if dice.chance(0.03):
        fields |= dice.pick(*_FAULTS)
    request = {"url": path, "json": fields}
    if path == "/columns" or (dice.chance(0.15) and _fits_a_table(rows, fields)):
        request = {"url": path} | _as_csv(rows, fields, with_query=path != "/columns")
    if path != "/columns" and dice.chance(0.05):
        accept = dice.pick(*["text/plain"] * 5, "text/html" if path == "/report" else "image/svg+xml")
        request["headers"] = request.get("headers", {}) | {"accept": accept}
    return request


def _outputs(rows, path):
    """The output of one model, of several models, or of the arms of an experiment."""
    dice = rows.dice
    forms = ["probabilities"] * 6
    if path not in ("/curves/calibration", "/curves/decision"):
        forms.append("scores")
    if path in ("/metrics/threshold", "/compare", "/report") and rows.task != "multilabel":
        forms += ["predictions"] * 2
    if dice.chance({"/compare": 1, "/report": 0.4, "/curves/decision": 0.4, "/slices": 0.3}.get(path, 0)):
        form, names = dice.pick(*forms), "abc"[: 2 if path == "/slices" else dice.pick(2, 2, 3)]
        baseline = {"baseline": "a"} if dice.chance(0.7) else {}
        if path in ("/compare", "/report") and dice.chance(0.3):
            arms = dice.numpy.integers(len(names), size=rows.size)
            outputs = [rows.output(form) for _ in names]
            merged = {field: [outputs[arm][field][row] for row, arm in enumerate(arms)] for field in outputs[0]}
            return merged | {"arms": [names[arm] for arm in arms], "baseline": "a"}
        models = [{"name": name} | rows.output(form if dice.chance(0.9) else dice.pick(*forms)) for name in names]
        return {"models": models} | baseline
    return rows.output("confidences" if rows.task == "binary" and dice.chance(0.05) else dice.pick(*forms))


def _add_options(rows, path, fields):
    dice, offered = rows.dice, (_SHARED + _OPTIONS[path]).split()
    models = fields.get("models", [fields])
    has_scores = all("predictions" not in model or "confidences" in model for model in models)
    compares = "models" in fields or "arms" in fields

    def offer(name, probability, fits=True):
        """Whether to send the option. Now and then it is sent where it has no meaning."""
        return name in offered and dice.chance(probability if fits else 0.004)

    for name in ("weights", "counts", "clusters", "groups"):
        if offer(name, 0.2, has_scores or name != "groups"):
            fields[name] = rows.column(name)
    if path == "/slices":
        fields |= rows.segments()
    elif path != "/monitor" and dice.chance(0.35):
        _add_segments(rows, fields, offer("gaps", 0.6, not compares))
    if path == "/monitor" or (path == "/report" and rows.task == "binary" and dice.chance(0.3)):
        fields |= rows.times()
    if offer("average", 0.6, rows.task != "binary" and (path != "/curves/calibration" or rows.task == "multilabel")):
        pairs = (
            ["one_vs_one"] if path in ("/curves/roc", "/compare") and rows.task == "multiclass" and has_scores else []
        )
        fields["average"] = "weighted" if "groups" in fields else dice.pick("weighted", "micro", *pairs)
    if offer("threshold", 0.8 if path == "/metrics/threshold" else 0.4, has_scores and rows.task != "multiclass"):
        fields |= dice.pick(*_CHOSEN) if offer("optimize", 0.65) else _given_threshold(rows, path, fields)
    if path == "/curves/decision" and dice.chance(0.8):
        fields["thresholds"] = dice.pick([0.1], [0.05, 0.2, 0.5, 0.9])
    decides = path == "/metrics/threshold" or not has_scores
    decides |= any(name in fields for name in ("threshold", "thresholds", *_CHOOSING))
    gates = compares or path == "/monitor"
    by_class = fields.get("average") not in ("micro", "one_vs_one")
    fits = dict.fromkeys(["beta", "cost_fp", "cost_fn"], decides) | {
        "prevalence": rows.task == "binary" and path != "/slices",
        "prevalence_sweep": rows.task == "binary" and has_scores,
        "direction": has_scores and "confidences" not in fields,
        "bootstrap": has_scores,
        "binned": has_scores and rows.task == "binary",
        "fpr_range": has_scores and fields.get("average") != "one_vs_one",
        "at_fpr": has_scores and by_class,
        "at_tpr": has_scores and by_class,
        "threshold_sweep": has_scores and rows.task != "multiclass",
        "top_k": has_scores and rows.task == "multiclass",
        "margin": gates or path == "/slices",
        "max_slices": "segments" in fields and rows.task == "binary",
    }
    for name, values in _VALUES.items():
        fits["tpr_range"] = fits["fpr_range"] and "fpr_range" not in fields
        fits["k"] = "groups" in fields and fields.keys().isdisjoint(["weights", "prevalence"])
        if offer(name, {"k": 0.6, "top_k": 0.4, "margin": 0.4}.get(name, 0.13), fits.get(name, True)):
            fields[name] = dice.pick(*values)
    for name in ("costs_fp", "costs_fn"):
        if offer(name, 0.2, decides and rows.task == "binary" and name.replace("costs", "cost") not in fields):
            fields[name] = rows.column(name)
    if "bootstrap" in fields and dice.chance(0.5):
        fields["seed"] = 7
    # Short curves keep the recording small.
    if offer("max_points", 0.85, has_scores):
        fields["max_points"] = dice.pick(2, 7, 12) if "bootstrap" in fields else dice.pick(0, 2, 7, 12)

    areas = {"/curves/roc": ["auc"], "/curves/pr": ["average_precision"], "/metrics/threshold": []}
    metrics = areas.get(path, ["auc", "average_precision"]) * has_scores + _THRESHOLD_METRICS * decides
    if "k" in fields:
        metrics += ["precision_at_k", "recall_at_k", "ndcg_at_k"] * 2
    if metrics and offer("targets", 0.2):
        fields["targets"] = {name: dice.pick(0.2, 0.6, 0.9) for name in dice.some(metrics, 2)}
    if metrics and offer("decide_on", 0.35, gates):
        fields["decide_on"] = dice.some(
            metrics + ["cost"] * decides + ["brier", "log_loss"] * (has_scores and compares), 3
        )
        if dice.chance(0.3):
            fields["margins"] = {fields["decide_on"][0]: 0.1}
    if "segments" in fields and ("targets" in fields or (compares and "targets" in offered)) and dice.chance(0.2):
        fields["gate_segments"] = False
    is_fixed = fields.keys().isdisjoint(["weights", "groups", "targets", *_CHOOSING])
    if offer("sequential", 0.5, compares and is_fixed and rows.task == "binary"):
        fields["sequential"] = True


def _add_segments(rows, fields, with_gaps):
    fields |= rows.segments()
    if "numeric_segments" in fields and rows.dice.chance(0.7):
        fields["segment_bins"] = rows.dice.pick(2, 3)
    if len(fields.get("segments", {})) == 2 and rows.dice.chance(0.4):
        fields["cross"] = True
    if with_gaps:
        fields["gaps"] = True
        if rows.dice.chance(0.3):
            fields["references"] = {"shop": "north"} if "segments" in fields else {"age": "40"}


def _given_threshold(rows, path, fields):
    """One threshold, or one for each model or label."""
    each = rows.classes if path == "/metrics/threshold" and rows.task == "multilabel" else fields.get("models")
    if each and rows.dice.chance(0.4):
        return {"thresholds": [rows.dice.pick(0.2, 0.4, 0.5) for _ in each]}
    return {"threshold": rows.dice.pick(0.1, 0.3, 0.5, 0.5, 2)}


def _remove_cells(rows, fields):
    """Puts nulls, or a label to be ignored, into a few rows."""
    dice = rows.dice
    holder = dice.pick(fields, fields.get("models", [fields])[-1])
    name = dice.pick(
        *(name for name in ("labels", "label_matrix", "scores", "score_matrix", "predictions") if name in holder)
    )
    filler = -100 if name == "labels" and dice.chance(0.3) else None
    for row in dice.numpy.integers(rows.size, size=1 + rows.size // dice.pick(10, 200)):
        holder[name][row] = [filler, *holder[name][row][1:]] if name.endswith("matrix") else filler
    if dice.chance(0.9):
        fields |= {"ignore_labels": [filler]} if filler else {"drop_missing": True}


def _is_column(rows, name, value):
    columns = "labels scores predictions confidences weights counts clusters groups arms times costs_fp costs_fn"
    return name in columns.split() and len(value) == rows.size


def _fits_a_table(rows, fields):
    return rows.task == "binary" and all("scores" in model for model in fields.get("models", []))


def _as_csv(rows, fields, with_query):
    """The same request as a CSV body and a query."""
    table, query = {}, []
    for name, value in fields.items():
        if name in ("models", "segments", "numeric_segments"):
            columns = {model["name"]: model["scores"] for model in value} if name == "models" else value
            table |= columns
            query += [[name, column] for column in columns]
        elif _is_column(rows, name, value):
            table[f"the {name}"] = value
            query.append([name, f"the {name}"])
        elif isinstance(value, dict):
            query += [[name, f"{key}:{member}"] for key, member in value.items()]
        else:
            query += [[name, member] for member in (value if isinstance(value, list) else [value])]
    text = io.StringIO()
    csv.writer(text).writerows([table, *zip(*table.values(), strict=True)])
    return {"content": text.getvalue(), "params": query * with_query, "headers": {"content-type": "text/csv"}}
