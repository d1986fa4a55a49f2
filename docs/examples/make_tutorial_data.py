"""Writes the tutorial's four files, from data sets that come with scikit-learn and statsmodels.

Breast Cancer Wisconsin (Diagnostic): William H. Wolberg, W. Nick Street and Olvi L. Mangasarian, 1995.
Iris: R. A. Fisher, "The use of multiple measurements in taxonomic problems", 1936.
The RAND Health Insurance Experiment, as in A. C. Cameron and P. K. Trivedi, "Microeconometrics", 2005.

Each score is cross-validated: it comes from a model that was not trained on that row.
"""

import csv
from importlib.resources import files

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier


def probabilities(model, features, labels, folds=5):
    pipeline = make_pipeline(StandardScaler(), model)
    return cross_val_predict(pipeline, features, labels, cv=folds, method="predict_proba").round(4)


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

# A row is one year of one person. The model is not told anyone's sex or where they live.
years = pd.read_csv(files("statsmodels.datasets.randhie") / "src" / "randhie.csv")
saw_doctor = (years.mdvis > 0).astype(int)
known = years[["logc", "idp", "lpi", "fmde", "physlm", "disea", "hlthg", "hlthf", "hlthp", "xage", "linc", "lfam"]]
by_person = PredefinedSplit(years.zper % 5)
write(
    "visits.csv",
    {
        "label": saw_doctor,
        "score": probabilities(LogisticRegression(), known, saw_doctor, by_person)[:, 1],
        "person": years.zper,
        "sex": np.where(years.female, "female", "male"),
        "age": years.xage.astype(int),
        "site": years.site,
        "coinsurance": years.coins,
        "family_size": years.num,
        "income": years.income.round().astype(int),
    },
)
