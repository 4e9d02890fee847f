"""The yearly review: its settings, its run over sites, and what it writes."""
