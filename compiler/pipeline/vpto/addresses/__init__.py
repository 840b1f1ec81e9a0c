"""The passes that take address arithmetic out of vector loops."""
