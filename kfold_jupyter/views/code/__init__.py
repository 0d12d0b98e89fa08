"""Plain scikit-learn code that gives a result's fold scores."""
