"""All that comes before a run: downloads, the corpus report, presets, sweeps and estimates."""
