"""Documents and editor queries, as plain data."""
