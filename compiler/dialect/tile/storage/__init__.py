"""What holds data, and the ops that make or alias it: pointers, views, tiles and the stack."""
