"""Templates for the cube core: loads, extraction, products and the fixpipe."""
