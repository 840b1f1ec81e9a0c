"""VPTO ops: pointers, vector registers, DMA, the cube unit and SIMT."""
