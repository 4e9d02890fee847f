"""Agency files to `Samples`."""
