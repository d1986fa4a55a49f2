"""From a plan to figures: a module for each endpoint's measures. It knows no HTTP or JSON, and never refuses."""
