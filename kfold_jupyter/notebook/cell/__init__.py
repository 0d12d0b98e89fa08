"""The body of a `%%kfold` cell."""
