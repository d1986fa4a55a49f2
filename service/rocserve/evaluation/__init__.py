"""What the endpoints share in computing a response: views of a model on slices of the rows, and their metrics."""
