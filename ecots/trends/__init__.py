"""Is it changing, was this year unusual, and what state is it in: one series at a time."""
