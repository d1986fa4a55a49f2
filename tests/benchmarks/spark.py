"""`rocserve.spark` beside MLlib's evaluator, on the same Parquet files in the same local Spark."""

import time
from dataclasses import astuple
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import psutil

from tests.benchmarks.report import figure, print_machine, print_table, verdict
from tests.server import running_server
from tests.spark.session import local_spark

ROWS = 100_000_000
PREVALENCE = 0.01
FILE_ROWS = 2_500_000
MOST_ERRORS = {"ROC AUC": 1e-5, "average precision": 1e-4}
MLLIB_LINES = ("MLlib, areaUnderROC", "MLlib, areaUnderPR")
SAME_RUN = ("the same run", "")
SETTINGS = {
    "spark.master": "local[*]",
    "spark.driver.memory": "4g",
    # These are for MLlib, which shuffles every distinct score as an object.
    "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
    "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
    "spark.kryo.classesToRegister": "org.apache.spark.mllib.evaluation.binary.BinaryLabelCounter",
    "spark.kryo.referenceTracking": "false",
}
# MLlib sorts small partitions faster, and does not spill them.
MLLIB_PARTITION_BYTES = "2m"


def write_rows(folder, rows):
    """Writes the files, and returns their exact ROC AUC and average precision, from a full sort in numpy."""
    rng = np.random.default_rng(0)
    positives, negatives = [], []
    for start in range(0, rows, FILE_ROWS):
        positive = rng.random(min(FILE_ROWS, rows - start)) < PREVALENCE
        scores = 1 / (1 + np.exp(5 - rng.normal(2.0 * positive)))
        pl.DataFrame({"label": positive.astype(np.int32), "score": scores}).write_parquet(folder / f"{start}.parquet")
        positives.append(scores[positive])
        negatives.append(scores[~positive])
    positives, negatives = np.concatenate(positives), np.concatenate(negatives)
    positives.sort()
    negatives.sort()
    below, not_above = (np.searchsorted(negatives, positives, side) for side in ("left", "right"))
    found = len(positives) - np.searchsorted(positives, positives)
    return (below + not_above).mean() / (2 * len(negatives)), (found / (found + len(negatives) - below)).mean()


def mllib_areas(frame):
    """Both areas from one sort. `evaluate` gives one area of the same object, so two calls would take twice as long."""
    from pyspark.ml.evaluation import BinaryClassificationEvaluator

    evaluator = BinaryClassificationEvaluator(rawPredictionCol="score")
    evaluator._transfer_params_to_java()
    metrics = evaluator._java_obj.getMetrics(frame._jdf)
    return metrics.areaUnderROC(), metrics.areaUnderPR()


def rocserve_areas(frame, url):
    """Both areas, and the bounds on their errors."""
    from rocserve.spark import count_scores

    table = count_scores(frame)
    roc, pr = (table.post(f"{url}/curves/{curve}") for curve in ("roc", "pr"))
    return (roc["auc"]["value"], pr["average_precision"]["value"]), astuple(table.error_bound())


def timed(call, *arguments):
    """The result, then the seconds on the clock and those of CPU in this process, Spark and the server."""

    def clocks():
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return np.array([time.perf_counter(), sum(sum(process.cpu_times()[:2]) for process in family)])

    before = clocks()
    return call(*arguments), [figure(seconds) for seconds in clocks() - before]


def lines(spark, files, url, exact, wanted):
    # rocserve goes first, so it is the one that pays for a cold JVM.
    (areas, bounds), seconds = timed(rocserve_areas, spark.read.parquet(files), url)
    errors = abs(np.subtract(areas, exact))
    for (name, most), error, bound in zip(MOST_ERRORS.items(), errors, bounds, strict=True):
        figures = f"{error:.1e}", f"{bound:.1e}", f"{most:.0e}"
        yield [f"rocserve.spark, {name}", *seconds, *figures, verdict(error <= most)]
        seconds = SAME_RUN
    if not any(map(wanted, MLLIB_LINES)):
        return
    spark.conf.set("spark.sql.files.maxPartitionBytes", MLLIB_PARTITION_BYTES)
    areas, seconds = timed(mllib_areas, spark.read.parquet(files))
    for name, error, ours in zip(MLLIB_LINES, abs(np.subtract(areas, exact)), errors, strict=True):
        if wanted(name):
            yield [name, *seconds, f"{error:.1e}", "none", "rocserve is closer", verdict(ours < error)]
            seconds = SAME_RUN


def main(arguments):
    print_machine("pyspark")
    rows = min(ROWS, arguments.max_rows or ROWS)
    with TemporaryDirectory() as files, TemporaryDirectory() as scratch:
        exact = write_rows(Path(files), rows)
        print(f"{rows:,} rows. The exact ROC AUC is {exact[0]:.9f}, and average precision {exact[1]:.9f}.\n")
        with running_server() as server, local_spark(Path(scratch), SETTINGS) as spark:
            header = ["", "seconds", "CPU seconds", "error", "stated bound", "goal", ""]
            print_table(header, lines(spark, files, server.url, exact, arguments.wanted))
