"""What the language has: types, attributes, and each op, declared once."""
