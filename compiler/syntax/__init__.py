"""Text to statements and back: the grammar, op formats, error recovery and the printer."""
