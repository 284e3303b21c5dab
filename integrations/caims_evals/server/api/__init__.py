"""The routes under /api, in the shapes of the original CAIMS."""
