"""What the elements of tiles hold, along the traces of a launch.

`areas` is the geometry, `sweeps` says which elements one op goes through, `entries` pairs the two
ends of each queue, and `misreads` follows wrong elements from the op that makes them to their use.
"""
