"""One module for each way of asking a judge. A released prompt's request never changes."""
