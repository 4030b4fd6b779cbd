"""The views of Vocab Explorer."""
