"""Smoothers, backfitting, penalised regression, and the published tests of smoother fits."""
