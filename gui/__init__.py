"""The window. It shows state and sends requests, and computes nothing slow."""
