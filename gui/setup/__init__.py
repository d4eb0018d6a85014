"""Setting an experiment up: the first screen, the forms and the corpus page."""
