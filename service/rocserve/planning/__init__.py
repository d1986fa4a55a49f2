"""From a validated request to a plan: labels, missing rows, slices and options settled, and every refusal made."""
