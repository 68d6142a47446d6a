"""Drawn leaves of known geometry, for examples, the glossary and tests."""
