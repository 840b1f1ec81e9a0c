"""The cube unit: the loads that feed it, its multiplies, and the stores that drain it."""
