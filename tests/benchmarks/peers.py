"""The services that rocserve is timed against, as app factories for uvicorn. Each imports only what it uses."""

from functools import lru_cache

import numpy as np
import orjson
from fastapi import FastAPI, Request, Response
from pydantic import BaseModel

# As many as rocserve returns by default.
MOST_POINTS = 1000


class Scored(BaseModel):
    labels: list[int]
    scores: list[float]


class Roc(BaseModel):
    auc: float
    fpr: list[float]
    tpr: list[float]
    thresholds: list[float]


def usual():
    """What most teams would write, without the usual slips: it sorts once, and spends nothing on a thread.

    Its curve is thinned like ours. Writing out every point would be most of its time, and not the same work.
    """
    from sklearn.metrics import auc, roc_curve

    app = FastAPI()

    @app.post("/curves/roc")
    async def roc(rows: Scored) -> Roc:
        fpr, tpr, thresholds = roc_curve(np.array(rows.labels), np.array(rows.scores))
        kept = slice(None) if len(fpr) <= MOST_POINTS else np.linspace(0, len(fpr) - 1, MOST_POINTS).astype(int)
        points = {"fpr": fpr[kept], "tpr": tpr[kept], "thresholds": thresholds[kept][1:]}
        return Roc(auc=auc(fpr, tpr), **{name: values.tolist() for name, values in points.items()})

    return app


def fastest():
    """The quickest parts off the shelf. It checks nothing, and returns the area alone."""
    from scors import roc_auc

    app = FastAPI()

    @app.post("/curves/roc")
    async def roc(request: Request) -> Response:
        rows = orjson.loads(await request.body())
        area = roc_auc(np.array(rows["labels"], np.uint8), np.array(rows["scores"], np.float64))
        return Response(orjson.dumps({"auc": area}), media_type="application/json")

    return app


def floor():
    """Receives the body without reading it, and sorts as many random numbers as it holds scores."""
    app = FastAPI()

    @lru_cache(maxsize=1)
    def unsorted(columns, rows):
        return np.random.default_rng(0).random((int(columns), int(rows)))

    async def receive_and_sort(request):
        body = await request.body()
        np.sort(unsorted(**request.path_params))
        return Response(b"%d" % len(body), media_type="application/json")

    app.add_route("/{columns}/{rows}", receive_and_sort, methods=["POST"])
    return app
