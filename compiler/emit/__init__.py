"""Writes finished IR as C++, LLVM IR or bytecode."""
