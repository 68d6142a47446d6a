"""From pixels to the silhouettes of leaves."""
