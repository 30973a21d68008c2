"""Settings, dataset and protocol schemas, units, and the model registry."""
