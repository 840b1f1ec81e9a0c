"""Extents and windows that do not fit their tile or tensor."""
