"""Text with no tokenizer: spelling tokens, scripts, counting lost characters, and tables as files."""
