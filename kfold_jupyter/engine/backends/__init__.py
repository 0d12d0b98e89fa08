"""The places where fits run."""
