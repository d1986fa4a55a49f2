"""A view's Brier score and log loss."""

from dataclasses import replace

from rocserve.core.counting.problem import Scores
from rocserve.core.inference.statistic import Statistic
from rocserve.evaluation.views import AverageView, BinaryView, View
from rocserve.metrics import METRICS, OfProbabilities


def _formula(name: str) -> OfProbabilities:
    formula = METRICS[name].formula
    assert isinstance(formula, OfProbabilities)
    return formula


def loss(view: View, name: str) -> Statistic:
    """The multiclass loss if each row has one class; otherwise the mean loss over the binary problems."""
    if isinstance(view, AverageView) and view.plan.truth.kind == "multiclass":
        return _formula(name).multiclass(view.rows.sample, view.rows.actual, view.model.scores.clip(0, 1))
    members = view.members
    return view.mean(members, [member.once(binary_loss, name) for member, _ in members], "no class has it")


def binary_loss(view: BinaryView, name: str) -> Statistic:
    # Planning tolerates a probability that is outside [0, 1] by a rounding error.
    return _formula(name).binary(replace(view.problem, scores=Scores(view.scores.values.clip(0, 1))))
