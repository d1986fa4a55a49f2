"""Writes the manual's example files: three from data sets of scikit-learn and statsmodels, and two simulated ones.

Breast Cancer Wisconsin (Diagnostic): William H. Wolberg, W. Nick Street and Olvi L. Mangasarian, 1995.
The RAND Health Insurance Experiment, as in A. C. Cameron and P. K. Trivedi, "Microeconometrics", 2005.

Each score on real data comes from a model that was not trained on that row.
"""

import csv
from importlib.resources import files

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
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
}
write("cancer.csv", tumours)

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

# Two models of a hospital admission within the year, developed on the adults of one site and validated at the others.
adults = years[years.xage >= 18]
development, validation = adults[adults.site == 1], adults[adults.site != 1]
predictors = {
    "basic": ["xage", "female"],
    "full": ["xage", "female", "physlm", "disea", "mhi", "hlthg", "hlthf", "hlthp"],
}
admissions = {"admitted": (validation.totadm > 0).astype(int), "person": validation.zper, "site": validation.site}
for name, columns in predictors.items():
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(development[columns], development.totadm > 0)
    admissions[name] = model.predict_proba(validation[columns])[:, 1].round(4)
write("admissions.csv", admissions)

# Simulated: v2 is right more often than v1, except on the rare intent. Both return nothing for some hard messages.
random = np.random.default_rng(0)
names = np.array(["balance", "transfer", "card", "loan", "fraud"])
intent = random.choice(5, 4_000, p=[0.4, 0.3, 0.15, 0.12, 0.03])
ease = random.normal(size=intent.size)
messages = {"id": [f"m{row}" for row in range(intent.size)], "label": names[intent]}
for name, skill in {"v1": 1.3, "v2": np.where(intent == 4, 0.1, 1.8)}.items():
    margin = skill + 0.8 * ease + 0.6 * random.normal(size=intent.size)
    mistaken = np.where(intent == 4, 2, (intent + random.integers(1, 4, intent.size)) % 4)
    messages[name] = np.where(ease < -2.2, "", names[np.where(margin > 0, intent, mistaken)])
    messages[f"{name}_confidence"] = (1 / (1 + np.exp(-random.normal(margin, 0.7)))).round(3)
write("intents.csv", messages)

# Simulated: a judge finds half of the unsafe replies. 200 replies of each of its verdicts have a true label.
unsafe = random.random(20_000) < 0.08
judge = random.random(unsafe.size) < np.where(unsafe, 0.5, 0.015)
reviewed = np.concatenate([random.choice(np.flatnonzero(judge == flag), 200, replace=False) for flag in (True, False)])
verdicts = np.array(["safe", "unsafe"])
label = np.where(np.isin(np.arange(unsafe.size), reviewed), verdicts[unsafe.astype(int)], "")
write("judged.csv", {"label": label, "judge": verdicts[judge.astype(int)]})
