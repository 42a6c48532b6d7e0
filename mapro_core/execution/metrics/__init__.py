"""Metrics: each turns an output into a score in [0, 1] and a sentence that a mutator can act on."""
