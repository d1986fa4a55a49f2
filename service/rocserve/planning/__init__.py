"""The options that several endpoints share, checked against a dataset."""
