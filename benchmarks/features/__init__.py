"""Every feature, timed at the usual size and at ten times it."""
