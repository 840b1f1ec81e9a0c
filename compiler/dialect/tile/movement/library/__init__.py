"""What the pto-isa library can and cannot move, beyond the rules of the language."""
