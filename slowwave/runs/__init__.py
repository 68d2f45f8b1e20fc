"""Runs and their pages."""
