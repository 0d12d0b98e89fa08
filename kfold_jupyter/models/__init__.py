"""What the user passed as models, and the one plan by which each is fitted."""
