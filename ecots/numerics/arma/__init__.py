"""Seasonal ARIMA noise seen with gaps, and the choice of regressors under it."""
