"""Merging restatements, and superseding what was corrected."""
