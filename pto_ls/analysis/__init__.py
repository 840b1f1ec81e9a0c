"""What an editor asks about a text, answered as plain data: one feature to a file or folder.

A `buffer` is an open file. `checks` finds its problems, with the help of `lints` and `fixes`, and
leaves the slow part to the `background`. `text` holds what the features share.
"""
