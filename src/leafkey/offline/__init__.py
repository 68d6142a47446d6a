"""The offline app: a static site that names trees in the browser."""
