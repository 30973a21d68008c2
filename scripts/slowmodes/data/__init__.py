"""Datasets and their metadata, time axes, folds and weights."""
