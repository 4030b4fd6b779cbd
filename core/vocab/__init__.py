"""What a vocabulary holds."""
