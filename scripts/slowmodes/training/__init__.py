"""The trainer, its config, optimizers, initialization and networks."""
