"""The Run page's buttons."""
