"""Leban (2025): distributional principal autoencoders."""
