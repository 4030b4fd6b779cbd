"""A tokenizer and text give a new tokenizer.

converting   any tokenizer → a `Draft`, which the others change
texts        sources → text to learn from, and text to test on
words        text → its distinct words, with their counts
extending, pruning, training   a draft and words → a new draft
folder, checking               a draft → files that three libraries agree on
decision                       whether to keep, extend or start again
"""
