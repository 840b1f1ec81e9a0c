"""From statements to a verified tree, and from that tree to IR. Start at `document`.

`nesting` pairs the braces, `walker` builds the `tree` and resolves names through `scopes`, and
`verification` checks each op. `functions` keeps trees between edits, with `patching` for a small
one. `whole_program` then runs the checks that need the finished tree.
"""
