"""What can be proved about an op's operands: constants, shapes, strides and alignment."""
