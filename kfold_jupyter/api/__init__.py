"""The public entry points outside notebooks."""
