"""What Results, the report and a check show."""
