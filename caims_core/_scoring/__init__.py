"""From an interaction to a verdict: the prompt, the reply, the readings and their summary."""
