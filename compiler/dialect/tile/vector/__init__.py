"""Ops that the vector unit computes on tiles, a family to a file."""
