"""The passes, the order in which they run, and the options that choose them."""
