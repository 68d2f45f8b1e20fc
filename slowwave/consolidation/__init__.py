"""Restatements and corrections: how two memories relate."""
