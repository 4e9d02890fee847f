"""Is the region improving? The trend that sites have in common, and the sites that depart from it."""
