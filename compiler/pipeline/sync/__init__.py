"""The passes that order the pipes of a core. They run once every tile has its address."""

PASSES = {
    "pto-insert-sync": "insert_sync",
    "pto-inject-barrier-all-sync": "inject_barriers",
}
