"""Voting and ROVER."""
