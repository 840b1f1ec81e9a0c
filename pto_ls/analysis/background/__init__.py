"""The process in which the pipeline runs while the user types, and its supervision."""
