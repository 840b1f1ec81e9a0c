"""Queues between the cube and vector cores.

Programs name a queue by `id`; a pass turns that into a `!pto.pipe` handle. The language calls these
queues pipes, but here a pipe is always an execution unit.
"""
