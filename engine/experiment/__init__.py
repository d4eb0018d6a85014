"""Experiments: their settings, their stages and the process that runs them."""
