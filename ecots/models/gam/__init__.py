"""Additive, month-varying and penalised spline models, and the tests and bands of their terms."""
