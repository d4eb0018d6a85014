"""Acoustic models that are small neural networks."""
