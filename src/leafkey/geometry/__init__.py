"""Outlines, alignment and curvature scale space. Nothing here is specific to leaves."""
