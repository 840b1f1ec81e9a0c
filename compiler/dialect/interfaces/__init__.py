"""The questions that analyses ask of an op, after MLIR's op interfaces.

An op answers in its declaration, so an analysis is written once, and names no op:

    integer   `integers`   what it computes: folding, ranges, congruences, affine forms
    facts     `algebra`    the identities by which it is simplified
    flow      `flow`       which values enter and leave its regions, and how often these run
    view      `views`      which bytes of which operand its result stands for
    reaches   `reaches`    which bytes behind an operand it touches
    indexing  `indexing`   which elements of its tiles it goes through, and at what pitch
    sync      `signals`    how it orders pipes or cores
    cost      `costs`      how long the vector unit takes for it

What it does to those bytes, and on which pipe, is in `kinds` and `routines`.
"""
