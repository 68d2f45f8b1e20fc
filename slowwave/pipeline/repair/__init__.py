"""Finds and fixes lost source lines, invalid rows, stored secrets and leftover files."""
