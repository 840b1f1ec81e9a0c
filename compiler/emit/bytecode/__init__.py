"""PTO-BC v0, the bytecode that ptoas reads: a writer from IR, and a reader to text."""
