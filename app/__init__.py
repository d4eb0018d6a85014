"""Hearwood: a workbench for ensembles in speech recognition."""
