"""What every analysis gives back: notes, tables, charts and their style."""
