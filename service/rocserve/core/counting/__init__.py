"""Rows, their order by score, and the weighted counts from which every metric is computed."""
