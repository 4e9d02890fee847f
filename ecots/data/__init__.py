"""The calendar: steps, averaging, gaps and non-detects."""
