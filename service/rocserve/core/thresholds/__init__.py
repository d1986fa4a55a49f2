"""Choosing a decision threshold, and the uncertainty that the choice adds."""
