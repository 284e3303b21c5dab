"""Finds the references in an answer, and checks with registries that each is the work claimed."""
