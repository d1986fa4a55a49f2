"""Standard errors and confidence intervals, all derived from influence functions."""
