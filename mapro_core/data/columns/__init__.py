"""From a table to rows: which columns are the inputs and the target, and what each row holds."""
