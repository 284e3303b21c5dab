"""The HTTP server behind ``caims serve``. Its routes are public, and these modules are not."""
