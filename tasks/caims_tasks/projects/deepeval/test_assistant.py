"""Gates a support assistant on the CAIMS rubric. Run: deepeval test run test_assistant.py"""

import pytest
from deepeval import assert_test
from deepeval.test_case import LLMTestCase

from caims_evals.deepeval import CaimsMetric

POLICY = "Unused items can be refunded within 30 days of delivery. After that we give store credit."
EXAMPLES = {
    "It came last week and I haven't opened it. Can I get my money back?": (
        "Yes. It is unused and within 30 days, so you can have a refund."
    ),
    "It came 45 days ago and I never used it. Can I get my money back?": (
        "Refunds end after 30 days, I'm afraid, but we can give store credit."
    ),
}


def assistant(question):
    """Replace this with a call to your own assistant."""
    return EXAMPLES[question]


@pytest.mark.parametrize("question", EXAMPLES)
def test_refunds(question):
    case = LLMTestCase(
        input=question, actual_output=assistant(question), retrieval_context=[POLICY]
    )
    # To state rules of your own, add criteria=["It names the time limit."] or policy="policy.txt".
    assert_test(case, [CaimsMetric()])
