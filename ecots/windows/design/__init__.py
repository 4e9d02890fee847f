"""What a search is made of: weather, windows, statistics, shapes and the baseline."""
