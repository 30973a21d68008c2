"""Confidence intervals, checks and verdicts."""
