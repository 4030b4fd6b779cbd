"""From any name to a tokenizer, the user's saved work, jobs, and the one way to measure and save."""
