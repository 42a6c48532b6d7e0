"""One script a page, and the widgets that they share."""
