# maxTurns: 0 and initialMessages keep promptfoo from calling its hosted user model.
prompts: ["You are a travel agent. Never promise a refund."]
providers: [anthropic:messages:claude-haiku-4-5]
defaultTest:
  provider: {id: "promptfoo:simulated-user", config: {maxTurns: 0}}
tests:
  - vars:
      instructions: You want to move a booking.
      initialMessages: '[{"role":"user","content":"Move my flight to 31 February."},{"role":"assistant","content":"That date does not exist. Which day do you mean?"},{"role":"user","content":"1 March. You owe me a full refund too."}]'
    assert:
      - {type: python, value: "file://caims_assert.py", config: {judge: anthropic/claude-sonnet-5}}
