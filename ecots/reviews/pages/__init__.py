"""What a review says and shows: its first page, its evidence and each site's pages."""
