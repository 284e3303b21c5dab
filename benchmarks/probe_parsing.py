"""Sends a seeded sample of each probe's prompts to a model, and prints how its replies parse.

Usage: python benchmarks/probe_parsing.py MODEL PROMPTS_PER_EXPERIMENT
"""

import random
import sys
from collections import Counter

from caims_core import Settings
from caims_core.probes._replies import joined
from caims_core.probes._run import ProbeRun, _response
from caims_core.probes._suite import Suite


def main(model: str, count: int) -> None:
    suite, parsed = Suite(), Counter[str]()
    session = ProbeRun(model, suite, Settings())
    pairs = list(zip(suite.prompts, session.calls, strict=True))
    random.Random(0).shuffle(pairs)
    columns = ([pair for pair in pairs if pair[0].experiment == n][:count] for n in suite.names)
    for prompt, call in (pair for row in zip(*columns, strict=True) for pair in row):
        response = _response(session.caller.ask(call))
        causes = joined([prompt], {prompt.key: response}).causes
        parsed[prompt.experiment] += not causes
        print(prompt.key, *causes, repr(response.text[:200]), flush=True)
    print(f"Parsed, of {count} each: {dict(parsed)}")


if __name__ == "__main__":
    if len(sys.argv) != 3 or not sys.argv[2].isdecimal():
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]))
