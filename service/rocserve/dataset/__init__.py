"""A request's rows, labels, classes and segments, settled once for every endpoint."""
