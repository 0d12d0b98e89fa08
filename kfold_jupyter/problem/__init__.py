"""The options, and the checked problem that they pose."""
