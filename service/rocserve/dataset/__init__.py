"""A request's rows, labels, classes and segments, resolved in the same way for every endpoint."""
