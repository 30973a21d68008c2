"""One file per estimator, and their shared base classes."""
