"""The optimizers, each a configuration of the one loop."""
