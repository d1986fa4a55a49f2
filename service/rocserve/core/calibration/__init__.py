"""How well predicted probabilities match observed outcomes."""
