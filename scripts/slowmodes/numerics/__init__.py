"""Covariances, whitening, eigenproblems and resampling."""
