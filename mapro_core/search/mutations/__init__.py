"""The kinds of mutation, one a file, and the guards that they share."""
