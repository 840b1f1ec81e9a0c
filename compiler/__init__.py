"""The compiler for PTO kernels: text in, text and diagnostics out. It does no I/O."""
