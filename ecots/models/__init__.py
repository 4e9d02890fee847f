"""The model families and the interface that their results share."""
