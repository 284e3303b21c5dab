"""Every way of showing a result. `write` makes one HTML page that needs no network."""

import lazy_loader

# The stub beside this file also lists what our own adapters may import from here.
__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
__all__ = ["write"]
