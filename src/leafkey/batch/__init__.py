"""Many files: finding them, sharing the work out, resuming."""
