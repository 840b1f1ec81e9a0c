"""LLVM 19 IR that calls the `llvm.hivm.*` intrinsics. `module.emit_llvm` is the way in."""
