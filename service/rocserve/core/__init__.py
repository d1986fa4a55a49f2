"""The numerical core: arrays in, statistics out, with no dependence on pydantic or HTTP.

These terms are used throughout:

- slice: a subset of the rows with its own result, such as a segment, a period or a class. Arrays run along slices.
- observation: one example. A row stands for `counts` observations, and its mass is its weight times its count.
- draw: an independent sampling unit, which is a cluster if clusters are given and otherwise an observation.
- flagged: predicted positive.
- outcome: one of true positive, false negative, false positive and true negative, always in this order.
- step, cell: a step is a range of scores that a metric does not tell apart; a cell is one class's rows in one step.
"""
