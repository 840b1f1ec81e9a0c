"""How each tile op becomes VPTO instructions, and how its template is chosen.

`selection.template_for(op)` chooses, from what `operands` can prove. A template is a function
that writes the instructions through an `Emitter`. `catalog` says which module holds which ops.
"""
