"""The `%%kfold` line."""
