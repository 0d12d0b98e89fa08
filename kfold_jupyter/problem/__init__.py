"""What the user gave, checked once: data, folds, models and their preparation."""
