"""The request and response schemas: the single source of field names, help texts and the OpenAPI document."""
