"""Tiles in the wrong place, and data that is lost or was never there."""
