"""The search for slices in which a model does worse than its own scores predict, or worse than a baseline."""
