"""From a silhouette to a botanist's description."""
