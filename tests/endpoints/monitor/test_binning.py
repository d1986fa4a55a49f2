"""The edges against exact fractions and in every language of the manual; the bound against every order within bins."""

import math
from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from rocserve import bin_scores, roc
from tests.answers import answer, class_rows, close_to, codes, scored_rows
from tests.clients.projects import shell
from tests.docs.manual import ROOT
from tests.docs.sections import code_blocks

AREAS = {"auc": roc_auc_score, "average_precision": average_precision_score}


def hard_scores():
    random = np.random.default_rng(0)
    powers = 2.0 ** np.array([-1074, -1030, -1022, *range(-60, 60), 1000])
    marks = np.concatenate(
        [[0], powers, 1 - powers[powers < 1], random.random(300), 10 ** random.uniform(-300, 300, 100)]
    )
    marks = np.concatenate([marks, bin_scores(marks)])
    near = np.concatenate([marks, np.nextafter(marks, -np.inf), np.nextafter(marks, np.inf)])
    return np.concatenate([near, -near])


SCORES = hard_scores()


def edge_by_definition(score, bits):
    one = int(0.5 < score < 1)
    rest = Fraction(score) - one
    step = Fraction(2) ** (max(math.frexp(rest)[1] - 1, -1022) - bits)
    return one + rest // step * step


@pytest.mark.parametrize("bits", [0, 7, 12, 52])
def test_an_edge_is_the_score_rounded_down(bits):
    edges = bin_scores(SCORES, bits=bits)
    assert list(map(Fraction, edges)) == [edge_by_definition(score, bits) for score in SCORES.tolist()]
    assert (bin_scores(edges, bits=bits) == edges).all()
    assert (np.diff(edges[SCORES.argsort()]) >= 0).all()


def test_any_column_is_binned_and_null_stays_null():
    assert bin_scores(pl.Series([0.3, None], dtype=pl.Float32)).tolist() == pytest.approx(
        [0.298828125, np.nan], nan_ok=True
    )
    assert (bin_scores(0.3), bin_scores([[1, 0.3]]).tolist()) == (0.298828125, [[1, 0.298828125]])
    with pytest.raises(ValueError, match="bits"):
        bin_scores([0.3], bits=53)


def snippet(language):
    (code,) = code_blocks(ROOT / "docs/binning.md", language)
    return code


def test_the_manuals_python():
    exec(snippet("Python"), names := {})
    assert list(map(names["edge"], SCORES.tolist())) == bin_scores(SCORES).tolist()


PROGRAMS = {
    "TypeScript": (
        "main.ts",
        """declare const require: any;
        SNIPPET
        for (const line of require("fs").readFileSync(0, "utf8").split("\\n")) console.log(edge(Number(line)));""",
        "npm install --silent --prefix . typescript@7.1.2 && npx tsc --strict --target es2020 main.ts && node main.js",
    ),
    "Go": (
        "main.go",
        """package main
        import ("fmt"; "math")
        SNIPPET
        func main() { for x := 0.0; ; fmt.Println(Edge(x)) { if _, err := fmt.Scan(&x); err != nil { return } } }""",
        "go run main.go",
    ),
    "Java": (
        "Main.java",
        """class Main { SNIPPET
        public static void main(String[] arguments) throws Exception {
            new String(System.in.readAllBytes()).lines().forEach(x -> System.out.println(edge(Double.parseDouble(x))));
        } }""",
        "java Main.java",
    ),
}


@pytest.mark.system("Node.js, Go and Java")
@pytest.mark.parametrize("language", PROGRAMS)
def test_the_manuals_other_languages(language, tmp_path):
    file, program, run = PROGRAMS[language]
    (tmp_path / file).write_text(program.replace("SNIPPET", snippet(language)))
    (tmp_path / "scores").write_text("\n".join(map(repr, SCORES.tolist())))
    assert list(map(float, shell(f"{run} < scores", tmp_path).split())) == bin_scores(SCORES).tolist()


@pytest.mark.system("DuckDB")
def test_the_manuals_sql():
    import duckdb

    labels = np.arange(SCORES.size) % 2
    with duckdb.connect() as database:
        database.register("predictions", pl.DataFrame({"label": labels, "score": SCORES}))
        counted = {(label, edge): n for label, edge, n in database.sql(snippet("SQL")).fetchall()}
    assert counted == Counter(zip(labels.tolist(), bin_scores(SCORES).tolist(), strict=True))


def test_a_bound_by_hand():
    found = answer("roc", labels=[1, 1, 0, 0], scores=[0.5, 0.25, 0.25, 0], counts=[90, 10, 100, 900], binned=True)
    # Ten positives are credited with a precision of 1/2, and may all have had 1.
    assert found["error_bound"] == close_to({"auc": 0.005, "average_precision": 0.05})
    assert "ROC AUC by at most 0.5," in str(roc(labels=[1, 0], scores=[0.5, 0.5], binned=True))
    assert "error_bound" not in answer("roc", **scored_rows(0))
    assert answer("pr", labels=[1, 1], scores=[0, 1], binned=True)["error_bound"] == dict.fromkeys(AREAS)


def areas_by_definition(positive, scores, weights):
    lead = scores[positive][:, None] - scores
    auc = weights[positive] @ (np.sign(lead[:, ~positive]) + 1) @ weights[~positive] / 2 / weights[~positive].sum()
    precisions = (lead <= 0) @ (weights * positive) / ((lead <= 0) @ weights)
    return np.array([auc, weights[positive] @ precisions]) / weights[positive].sum()


@pytest.mark.parametrize("weighing", ["none", "prevalence", "weights"])
@pytest.mark.parametrize("seed", range(6))
def test_no_order_within_the_bins_passes_the_bound(seed, weighing):
    random = np.random.default_rng(seed)
    bins = np.repeat(range(4), [random.integers(2), 4, random.integers(2), 2])
    positive, shared = random.permutation(bins.size) < random.integers(1, bins.size), bins % 2 == 1
    weights, options = np.ones(bins.size), {}
    if weighing == "prevalence":
        weights, options = np.where(positive, 0.1 / positive.sum(), 0.9 / (~positive).sum()), {"prevalence": 0.1}
    elif weighing == "weights":
        options = {"weights": (weights := random.lognormal(size=bins.size))}
    found = answer("pr", labels=positive, scores=-bins, binned=True, **options)

    reported, errors = areas_by_definition(positive, -1.0 * bins, weights), []
    for first, second in product(product(range(4), repeat=4), product(range(2), repeat=2)):
        scores = -1.0 * bins
        scores[shared] += np.array([*first, *second]) / 8
        errors.append(abs(areas_by_definition(positive, scores, weights) - reported))
    auc, average_precision = np.max(errors, axis=0)
    assert found["error_bound"]["auc"] == close_to(auc)
    assert average_precision <= found["error_bound"]["average_precision"] + 1e-12
    if weighing == "none":
        assert average_precision >= found["error_bound"]["average_precision"] / 2 - 1e-12


def test_each_segment_and_model_has_the_bound_of_its_own_rows():
    rows, country = scored_rows(0, 3_000), np.arange(3_000) % 3
    edges = {"coarse": bin_scores(rows["scores"], bits=1), "fine": bin_scores(rows["scores"])}
    models = [{"name": name, "scores": scores} for name, scores in edges.items()]
    found = answer("compare", labels=rows["labels"], models=models, segments={"country": country}, binned=True)
    for part, kept in zip((found, *found["segments"]), (country >= 0, *(country == c for c in range(3))), strict=True):
        labels = rows["labels"][kept]
        assert part["error_bound"] == part["models"][0]["error_bound"]
        for model in part["models"]:
            alone = answer("roc", labels=labels, scores=edges[model["name"]][kept], binned=True)
            assert model["error_bound"] == close_to(alone["error_bound"])
            assert ("coarse_bins" in codes(alone)) == (model["name"] == "coarse")
            for name, area in AREAS.items():
                assert abs(model[name]["value"] - area(labels, rows["scores"][kept])) <= model["error_bound"][name]


@pytest.mark.parametrize("average", ["macro", "weighted", "micro", "one_vs_one"])
def test_an_average_lies_within_its_bound(average):
    rows = class_rows(0) | {"average": average}
    exact = answer("roc", **rows)
    binned = answer("roc", **rows | {"score_matrix": bin_scores(rows["score_matrix"], bits=2)}, binned=True)
    for raw, part in zip((exact, *exact["classes"]), (binned, *binned["classes"]), strict=True):
        assert 0 < abs(part["auc"]["value"] - raw["auc"]["value"]) <= part["error_bound"]["auc"] < 0.05
