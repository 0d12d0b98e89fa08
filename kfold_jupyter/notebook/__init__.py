"""The magic and the panel."""
