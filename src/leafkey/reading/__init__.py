"""From pixels and corrections to readings."""
