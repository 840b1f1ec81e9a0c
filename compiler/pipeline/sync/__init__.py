"""The passes that order the pipes of a core. They run once every tile has its address.

Start at `insert_sync.py`. It takes a function's `outline`, lets the `planner` link its `conflicts`,
gives the links their `event_ids`, and writes ops that carry their `reasons`.
"""

PASSES = {
    "pto-insert-sync": "insert_sync",
    "pto-bufid-sync": "insert_locks",
    "pto-inject-barrier-all-sync": "inject_barriers",
}
