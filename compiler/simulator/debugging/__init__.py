"""A run that can be stopped and looked at. Start at `debugger.py`.

`source.py` knows the statements and names of the text, `stack.py` what a core can see,
`variables.py` and `elements.py` how that is shown, and `expressions.py` reads conditions.
"""
