"""leafkey."""
