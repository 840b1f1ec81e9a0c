"""The templates: `transfers` for global memory, and a folder for each kind of core."""
