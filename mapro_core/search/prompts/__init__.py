"""A prompt as text with anchors: apply, combine, take out and diff."""
