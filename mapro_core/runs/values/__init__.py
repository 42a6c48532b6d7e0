"""The types, constants and small pure functions of the lower packages that pages and commands may use, by subject."""
