"""What the command line and the Python API share: reading options, running in the foreground, and writing results."""
