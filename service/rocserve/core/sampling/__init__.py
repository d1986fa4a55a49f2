"""Rows of which only some have labels: their strata and weights, and the bias from dropping the others."""
