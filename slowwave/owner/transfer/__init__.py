"""What leaves the store for good or for elsewhere: export, import and forget."""
