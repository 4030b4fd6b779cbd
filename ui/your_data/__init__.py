"""The parts of the Your Data page."""
