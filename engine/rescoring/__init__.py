"""Putting a language model to work on N-best lists and lattices."""
