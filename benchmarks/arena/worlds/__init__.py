"""Text worlds: seeded simulations of a help desk, its agents and an adviser, who all work from text alone."""
