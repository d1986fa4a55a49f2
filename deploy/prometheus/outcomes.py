"""The counter that the canary and the monitor query. Copy it into the service that joins labels to scores."""

from secrets import token_hex

from prometheus_client import Counter

from rocserve import bin_scores

OUTCOMES = Counter("model_outcomes", "Predictions whose label is final.", ["rollout", "arm", "label", "score", "run"])
# A restarted process starts new series. None ever resets, so each one's maximum is its exact count.
RUN = token_hex(4)


def record(rollout: str, arm: str, is_positive: bool, score: float) -> None:
    """Counts one prediction. `rollout` and `arm` are those that were in force when it was scored."""
    (edge,) = bin_scores([score], bits=4)
    OUTCOMES.labels(rollout, arm, int(is_positive), float(edge), RUN).inc()
