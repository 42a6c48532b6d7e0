"""From unlabelled inputs to rows and a rubric."""
