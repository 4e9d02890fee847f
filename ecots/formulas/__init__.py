"""From a formula and a dated table to numbers."""
