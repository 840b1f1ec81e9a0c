"""Numbers and addresses that an instruction cannot take, and bytes that it spoils."""
