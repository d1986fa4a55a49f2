"""The scoring core: arrays in, statistics out. It knows nothing of pydantic or HTTP."""
