"""The files in which recognisers and other programs keep transcripts."""
