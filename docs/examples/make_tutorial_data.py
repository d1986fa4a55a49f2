"""Writes cancer.csv, rare.csv and iris.csv for the tutorial, from data sets that come with scikit-learn.

Breast Cancer Wisconsin (Diagnostic): William H. Wolberg, W. Nick Street and Olvi L. Mangasarian, 1995.
Iris: R. A. Fisher, "The use of multiple measurements in taxonomic problems", 1936.

Each score is cross-validated: it comes from a model that was not trained on that row.
"""

import csv

import numpy as np
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier


def probabilities(model, features, labels):
    pipeline = make_pipeline(StandardScaler(), model)
    return cross_val_predict(pipeline, features, labels, cv=5, method="predict_proba").round(4)


def write(name, columns):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])


cancer = load_breast_cancer()
diagnosis = cancer.target_names[cancer.target]
malignant = diagnosis == "malignant"
measured = dict(zip(cancer.feature_names, cancer.data.T, strict=True))
means = np.column_stack([values for name, values in measured.items() if name.startswith("mean")])
models = {
    "logistic": LogisticRegression(),
    "discriminant": LinearDiscriminantAnalysis(),
    "neighbours": KNeighborsClassifier(15),
    "bayes": GaussianNB(),
    "tree": DecisionTreeClassifier(max_depth=3, random_state=0),
}
tumours = {
    "label": diagnosis,
    **{name: probabilities(model, means, malignant)[:, 1] for name, model in models.items()},
    "concavity": measured["mean concavity"],
    "area_error": measured["area error"],
    "always_benign": np.full(len(diagnosis), "benign"),
    "copies": np.where(malignant, 1, 20),
}
write("cancer.csv", tumours)

# Every benign tumour and every twelfth malignant one, which leaves about 5% malignant.
kept = ~malignant | (np.cumsum(malignant) % 12 == 1)
write("rare.csv", {name: values[kept] for name, values in tumours.items()})

# From the sepals alone, since the petals leave almost nothing to get wrong.
iris = load_iris()
by_species = probabilities(LogisticRegression(), iris.data[:, :2], iris.target)
write("iris.csv", {"label": iris.target_names[iris.target], **dict(zip(iris.target_names, by_species.T, strict=True))})
