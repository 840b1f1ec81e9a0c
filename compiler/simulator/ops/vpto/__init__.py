"""What the VPTO ops do."""
