"""From a validated request to a plan, calls of the core, and a result with its warnings."""
