"""What is known about trees: their names, terms and native regions, and local lists of them."""
