"""VMI ops: logical vectors of any length.

`layouts` says how such a vector lies in registers; `signatures` and `rules` hold what the other
files, one for each family, share.
"""
