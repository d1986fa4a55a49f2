"""The metrics and curves, each computed for all slices at once."""
