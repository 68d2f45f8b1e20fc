"""Create, update, merge and archive actions."""
