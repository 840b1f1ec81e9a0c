"""pto-ls."""
