"""rocserve from Python: a function for each endpoint, and its typed result."""
