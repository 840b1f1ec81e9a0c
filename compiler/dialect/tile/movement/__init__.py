"""Ops that carry data between global memory and tiles, and from tile to tile."""
