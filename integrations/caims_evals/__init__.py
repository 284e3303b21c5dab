"""The CAIMS scorer in the eval frameworks that teams already run, and on the command line."""
