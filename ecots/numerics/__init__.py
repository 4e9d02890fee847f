"""Algebra on plain arrays: no dates, tables or files."""
