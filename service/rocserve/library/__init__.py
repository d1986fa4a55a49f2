"""The Python API: a function for each endpoint, and its typed result."""
