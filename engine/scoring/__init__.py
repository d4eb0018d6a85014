"""Word error counts."""
