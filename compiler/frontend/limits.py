"""What is refused outright, so that no input can stall an editor or a build."""

MOST_BYTES = 32 * 1024 * 1024
MOST_NESTING = 100  # regions inside regions
MOST_DIAGNOSTICS = 500  # for one file
