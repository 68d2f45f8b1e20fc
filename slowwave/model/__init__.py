"""Value types, and the arithmetic on them."""
