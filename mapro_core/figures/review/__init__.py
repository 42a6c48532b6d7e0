"""The Review page's faults and cards."""
