"""C++ that calls the pto-isa library.

Start at `module.emit_cpp`. `linking` names and orders the functions; a `writer.Writer` then takes
each through the table in `ops`, most of whose entries are in the notation of `calls`. `spelling`,
`names`, `tensors`, `variables` and `cores` know how C++ says one thing each.
"""
