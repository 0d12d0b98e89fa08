"""From held-out predictions to tables."""
