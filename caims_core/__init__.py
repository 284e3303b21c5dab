"""Scores LLM interactions on the CAIMS rubric. Every score is a behavioural proxy."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
