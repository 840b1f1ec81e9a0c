"""C++ that calls the pto-isa library. `module.emit_cpp` is the way in."""
