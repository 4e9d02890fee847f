"""Could we sample less? What a site's own noise says of fewer or more visits a year."""
