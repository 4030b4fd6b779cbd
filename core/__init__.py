"""Tokenloupe from Python."""
