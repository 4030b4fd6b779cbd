"""Counting the tokens of a source: sources → batches → tallies → results."""
