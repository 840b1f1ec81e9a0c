"""The values that name memory, and how their elements are read and written through a core."""
