"""The regression of one yearly level on others."""
