"""Templates for the vector cores, which work on tiles in UB."""
