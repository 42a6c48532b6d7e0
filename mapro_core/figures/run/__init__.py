"""What the Run page shows of a run in progress."""
