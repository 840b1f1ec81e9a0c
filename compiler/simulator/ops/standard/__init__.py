"""What the ops of the standard MLIR dialects do."""
