"""Merges memories that say the same thing, and retires those that a later one corrects."""
