"""From a text to its findings: the choice of options, both stages, and applying fixes."""
