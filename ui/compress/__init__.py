"""The views of Compress Rate: a module for each, with the charts apart from the layout."""
