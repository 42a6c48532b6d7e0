"""The paper's survey, blame and mutation, for the method `paper` and its baselines."""
