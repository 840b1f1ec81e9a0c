"""Templates of the ops by which devices exchange data and signals."""
