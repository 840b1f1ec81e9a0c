"""Shows that a launch has no race and no deadlock, on any path and at any trip count.

The executor finds faults on the paths that it takes. This covers all paths, and so can say what
silence means: `launch.py` gives either nothing, or what it had to leave out. `pipes.py` covers each
core, and `ownership.py` the global memory of different cores. Three things are taken on trust:
no two arguments overlap; each window lies inside its tensor; and where a loop starts at the block's
number and has a constant step, the launch has no more blocks than that.
"""
