"""Finding and fixing dangling sources, invalid rows and leftovers."""
