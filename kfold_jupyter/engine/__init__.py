"""From a problem to held-out predictions."""
