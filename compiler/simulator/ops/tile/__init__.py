"""What the tile ops do."""
