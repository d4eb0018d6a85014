"""Watching runs: one run's page, the queue, and the table of all runs."""
