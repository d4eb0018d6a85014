"""The commands of `hearwood`, a file for each subject. Each loads only what it needs."""
