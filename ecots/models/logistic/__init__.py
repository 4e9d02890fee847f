"""A yes-or-no response."""
