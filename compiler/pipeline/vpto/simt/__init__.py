"""The passes that turn SIMT sections into functions, whose threads keep data in registers."""
