"""What the features share: positions, names and numbers in a text as it is being typed."""
