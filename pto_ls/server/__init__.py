"""The Language Server Protocol, and nothing else: it translates `pto_ls.analysis`.

`session` holds the state. The handlers are grouped by purpose, and `main` lists their modules.
`live` keeps up with the files on disk, and `problems` publishes what is found in them.
"""
