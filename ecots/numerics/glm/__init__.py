"""Likelihoods that fit a baseline model once and then many windows at a time."""
