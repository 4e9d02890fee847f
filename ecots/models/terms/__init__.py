"""What Regression, Additive and Varying share: tests, bands and findings, term by term."""
