"""From statements to a verified tree, and from that tree to IR. Start at `document`.

`nesting` pairs the braces, `walker` builds the `tree` and resolves names through `scopes`, and
`verdicts` checks each op. `functions` keeps trees from edit to edit, with `patching` for a small
one. `whole_program` then runs the checks that need the finished tree.
"""
