"""From a leaf to a vector."""
