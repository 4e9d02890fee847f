"""Models side by side on the same rows, scored on held-out years."""
