"""Will we meet the target? The levels of the coming years, and how such forecasts have done before."""
