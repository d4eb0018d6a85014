"""Features and acoustic models, trained from weighted speech."""
