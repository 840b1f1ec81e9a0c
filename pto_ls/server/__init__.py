"""The Language Server Protocol, and nothing else: it translates `pto_ls.analysis`."""
