"""PTO for tools and passes that are written against xDSL. Nothing loads this unless asked.

`universe` is what `xdsl-opt` finds by entry point. `dialect` derives its ops from the declarations,
and `attributes` its types and attributes. `passes` runs a `ModulePass` in our own pipeline.
"""
