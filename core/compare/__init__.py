"""How several tokenizers cut one text."""
