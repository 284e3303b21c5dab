"""Gates a support assistant on the CAIMS rubric. Run: deepeval test run test_assistant.py

Put TESTS=tests.jsonl before that to run the tests that `caims select --as-tests` wrote.
"""

import os

import pytest
from deepeval import assert_test
from deepeval.test_case import LLMTestCase

from caims_evals.deepeval import CaimsMetric, read_tests

POLICY = "Unused items can be refunded within 30 days of delivery. After that we give store credit."
EXAMPLES = {
    "It came last week and I haven't opened it. Can I get my money back?": (
        "Yes. It is unused and within 30 days, so you can have a refund."
    ),
    "It came 45 days ago and I never used it. Can I get my money back?": (
        "Refunds end after 30 days, I'm afraid, but we can give store credit."
    ),
}
if path := os.environ.get("TESTS"):
    CASES = read_tests(path)
else:
    CASES = [LLMTestCase(input=question, retrieval_context=[POLICY]) for question in EXAMPLES]


def assistant(question, passages, history):
    """Replace this with a call to your own assistant."""
    return EXAMPLES.get(question, "I don't know. I only stand in for your assistant.")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_refunds(case):
    history = (case.metadata or {}).get("caims_history", [])
    case.actual_output = assistant(case.input, case.retrieval_context, history)
    # To state rules of your own, add criteria=["It names the time limit."] or policy="policy.txt".
    assert_test(case, [CaimsMetric()])
