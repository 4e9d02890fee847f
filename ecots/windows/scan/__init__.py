"""The fits of every window, the randomisation test and cross-validation."""
