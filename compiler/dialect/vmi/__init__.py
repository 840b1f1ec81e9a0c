"""VMI ops: logical vectors of any length."""
