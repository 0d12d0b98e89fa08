"""Follow-up experiments that run on the engine."""
