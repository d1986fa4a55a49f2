"""Draws a request's picture, and reads an SVG back into text and data coordinates."""

import re
from xml.etree import ElementTree

import numpy as np

import rocserve
from tests.answers import saved
from tests.contract import ENDPOINTS

SVG, PNG = "image/svg+xml", "image/png"
DRAWN = [endpoint for endpoint in ENDPOINTS if SVG in endpoint.media_types]
BLUE, VERMILLION, GREEN, GUIDE, SHADE = "#0072b2", "#d55e00", "#009e73", "#777777", "#ececec"


def evaluated(path, body):
    return getattr(rocserve, path.rpartition("/")[2])(**body)


def draw(path, body, media_type=SVG):
    return saved(evaluated(path, body), {SVG: "svg", PNG: "png", "text/plain": "txt"}[media_type])


def binary(rows=300, seed=0):
    random = np.random.default_rng(seed)
    labels = (random.random(rows) < 0.3).astype(int)
    return {"labels": labels, "scores": 1 / (1 + np.exp(1.5 - 1.5 * labels - random.normal(size=rows)))}


def multiclass(classes, rows=400):
    random = np.random.default_rng(0)
    labels = np.arange(rows) % classes
    odds = np.exp(random.normal(size=(rows, classes)) + np.eye(classes)[labels] * np.linspace(0.5, 4, classes))
    return {"labels": labels, "score_matrix": odds / odds.sum(axis=1, keepdims=True)}


def as_models(body, names=("old", "new")):
    """`body` for /compare: each model is the same scores with less noise than the one before."""
    random = np.random.default_rng(1)
    field = "scores" if "scores" in body else "score_matrix"
    noisy = [body[field] + random.normal(size=body[field].shape) * 0.3 / (1 + at) ** 2 for at in range(len(names))]
    models = [{"name": name, field: scores} for name, scores in zip(names, noisy, strict=True)]
    return {**{name: value for name, value in body.items() if name != field}, "models": models}


class Picture:
    def __init__(self, path, body):
        self.root = ElementTree.fromstring(draw(path, body))
        self.texts = [text.text for text in self.root.iterfind(".//{*}text")]
        self.plots = [Plot(g) for g in self.root.iterfind(".//{*}g") if g.get("id", "").startswith("axes_")]

    def after(self, text):
        return self.texts[self.texts.index(text) + 1]


class Plot:
    """One pair of linear axes. Its scales are read as a person would read them, from the ticks and their labels."""

    def __init__(self, group):
        self.group = group
        self.texts = [text.text for text in group.iterfind(".//{*}text")]

    def _values(self, axis, places):
        ticks = [g for g in self.group.iterfind(".//{*}g") if g.get("id", "").startswith(f"{axis}tick_")]
        if not ticks:
            return places
        at = [float(tick.find(".//{*}use").get(axis)) for tick in ticks]
        labels = [float(tick.find(".//{*}text").text.replace("\N{MINUS SIGN}", "-")) for tick in ticks]
        return np.polyval(np.polyfit(at, labels, 1), places)

    def _points(self, path):
        x, y = np.array(re.findall(r"-?[\d.]+", path.get("d")), float).reshape(-1, 2).T
        return self._values("x", x), self._values("y", y)

    def shapes(self, style):
        """The (x, y) of each path inside the plot whose style holds this text."""
        paths = self.group.iterfind(".//{*}path[@clip-path]")
        return [self._points(path) for path in paths if style in path.get("style", "")]

    def markers(self, colour):
        """The places of the first series of markers in this colour."""
        series = (group.findall("{*}use") for group in self.group.iterfind(".//{*}g[@clip-path]"))
        used = next(marks for marks in series if len(marks) > 1 and colour in marks[0].get("style", ""))
        return [self._values(axis, np.array([float(each.get(axis)) for each in used])) for axis in "xy"]

    def lines(self, colour):
        return self.shapes(f"stroke: {colour}")
