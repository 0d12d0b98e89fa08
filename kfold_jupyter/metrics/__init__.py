"""Metrics: the named ones, and adapters for those that users bring."""
