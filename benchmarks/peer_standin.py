"""The tests' stand-in provider, taught the reply that each peer's judge expects."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
import standin_judge

_compose = standin_judge.StandinJudge.compose


def compose(
    self: standin_judge.StandinJudge, prompt: str, schema: dict | None, fault: str | None
) -> str:
    if "GRADE:" in prompt:  # Inspect
        return "It is right. GRADE: C"
    if "Evaluation Steps" in prompt:  # DeepEval
        return json.dumps({"score": 8, "reason": "It is right."})
    if "<Rubric>" in prompt:  # promptfoo
        return json.dumps({"pass": True, "score": 0.8, "reason": "It is right."})
    return _compose(self, prompt, schema, fault)


if __name__ == "__main__":
    standin_judge.StandinJudge.compose = compose
    standin_judge.main()
