"""Reports of what a run did."""
