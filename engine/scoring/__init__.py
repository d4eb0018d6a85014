"""Counting and comparing errors as NIST's tools do. Nothing here needs compiling."""
