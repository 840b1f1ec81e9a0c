"""Repairs for what tools wrote before ptoas 0.57, which no release since then accepts."""
