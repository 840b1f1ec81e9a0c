"""From statements to a checked tree, incrementally, and from that tree to IR."""
