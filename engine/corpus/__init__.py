"""Utterances, their audio and transcripts, and pronunciations."""
