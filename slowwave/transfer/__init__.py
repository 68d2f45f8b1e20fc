"""What leaves the store for good or for elsewhere: export, import, forget and pruning."""
