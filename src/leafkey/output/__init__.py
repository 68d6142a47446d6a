"""Tables, overlays and HTML reports."""
