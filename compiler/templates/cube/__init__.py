"""Templates for the cube core: into L1, on to its operands, the multiply, and out by the fixpipe."""
