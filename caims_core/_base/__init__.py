"""Messages, errors, settings, the cache and the bridge between sync and async code."""
