"""Text to statements, and IR to text.

`chunks` cuts a text, and `parser` reads each statement through the `grammar`. An op's own syntax
is compiled by `formats` into `elements`, which read from a `cursor` and write to the `printer`.
`terms` reads types and attributes.
"""
