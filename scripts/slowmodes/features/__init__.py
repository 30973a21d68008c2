"""Molecular and tabular features, and their encoding as model input."""
