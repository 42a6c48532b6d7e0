"""The judge, critic, blamer and mutator, played by a model."""
