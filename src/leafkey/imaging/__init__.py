"""Decode a file once, and find its scale."""
