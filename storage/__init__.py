"""The workspace: run records and artefacts. It knows nothing of speech."""
