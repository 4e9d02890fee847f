"""The questions that follow "is there a trend?": when, why, and in which season."""
