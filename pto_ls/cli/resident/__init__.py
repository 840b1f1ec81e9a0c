"""The `ptoas` launcher as the client of a process that has the compiler loaded.

`client` is the launcher. It hands its arguments, environment, folder and streams to `server`, which
passes the `call` to one of its `workers`. That compiles in memory, or asks `cache`, and writes
nothing until the client says so. Up to then the client can give up at any time and run cold, and no
output comes twice. `protocol` has what both sides must agree on, and `control` starts and stops
servers.
"""
