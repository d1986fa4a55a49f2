"""Differences between models, segments and periods, and the tests on them."""
