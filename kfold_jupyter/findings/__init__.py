"""Small, independent checks on the data, the split and the fits."""
