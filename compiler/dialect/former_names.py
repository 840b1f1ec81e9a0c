"""Ops from before ptoas 0.57, which are not read, and what has become of them."""

# The operands, the syntax and the meaning of these are as they were.
RENAMED = {
    "pto.vlds_post": "pto.vlds",
    "pto.vsts_post": "pto.vsts",
    "pto.build_async_session": "pto.comm.build_async_session",
    "pto.test_async_event": "pto.comm.test_async_event",
    "pto.tget_async": "pto.comm.tget_async",
    "pto.tput_async": "pto.comm.tput_async",
    "pto.wait_async_event": "pto.comm.wait_async_event",
}
SUBSET = "pto.subset"
# What to write in the place of those that need more than another name.
REPLACED = {
    SUBSET: "use `pto.subview`, whose valid shape comes from `valid [...]`, not from its source",
    "pto.vrec": "divide a register of ones with `pto.vdiv`",
    "pto.bind_tile": "make the tile with `pto.alloc_tile`",
}
