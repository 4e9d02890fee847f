"""Several series together: the multivariate state-space model, and the filling of drivers from it."""
