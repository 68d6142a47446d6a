"""Outlines, alignment and curvature scale space. Knows no botany."""
