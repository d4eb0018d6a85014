"""Runs side by side, from their curves down to single words."""
