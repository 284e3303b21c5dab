"""One verdict: the rubric, the prompt, the reply, the arithmetic, and the scorer over them."""

import lazy_loader

# The stub beside this file lists all that adapters may import from here.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
