"""Results that never reach anybody."""
