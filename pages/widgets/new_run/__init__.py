"""The parts of New run, which other pages borrow."""
