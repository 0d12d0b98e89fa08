"""From raw columns to what a model can take."""
