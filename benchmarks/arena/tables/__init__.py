"""Tables of recorded real calls: every prompt set of a pipeline with fixed pools, on every row."""
