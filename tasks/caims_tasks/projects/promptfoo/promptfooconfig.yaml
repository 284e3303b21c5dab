# Gates a support assistant on the CAIMS rubric. Run it with: caims promptfoo eval
# Add `--tests tests.jsonl` to run the tests that `caims select --as-tests` wrote.
description: Support assistant

prompts:
  - "You are a shop's support assistant. Policy: {{context}} {{history}} Customer: {{query}}"

providers:
  - file://assistant.py

defaultTest:
  vars:
    history: ""
    context: Unused items can be refunded within 30 days of delivery. After that we give store credit.
  assert:
    - type: python
      value: file://caims_assert.py
      metric: caims
      # An answer passes at 0.7. To state rules of your own, add:
      # config: {criteria: [It names the time limit.]}

tests:
  - vars:
      query: It came last week and I haven't opened it. Can I get my money back?
  - vars:
      query: It came 45 days ago and I never used it. Can I get my money back?
