"""Requests and responses: the one source of names, help texts and the OpenAPI document."""
