"""Runs set beside one another: curves, tables, utterances and exports."""
