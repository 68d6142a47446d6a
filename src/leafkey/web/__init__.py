"""The field guide in the browser, and its JSON API."""
