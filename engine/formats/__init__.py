"""Files of timed words that other programs read."""
