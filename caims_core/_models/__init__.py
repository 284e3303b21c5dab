"""Chat models behind one protocol, and the caller that retries, caches and limits them."""
