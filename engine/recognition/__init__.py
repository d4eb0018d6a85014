"""Putting trained models to work on new speech."""
