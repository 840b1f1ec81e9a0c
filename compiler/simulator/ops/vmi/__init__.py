"""What the VMI ops do."""
