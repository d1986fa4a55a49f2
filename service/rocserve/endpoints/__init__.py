"""A package for each endpoint, with its schema, plan, evaluation, summary and plot. `registry` lists them."""
