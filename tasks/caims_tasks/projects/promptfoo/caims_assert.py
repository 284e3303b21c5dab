from caims_evals.promptfoo import get_assert

__all__ = ["get_assert"]
