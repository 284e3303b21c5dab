# Asks the CAIMS prompt set, and has a judge score each answer. For example:
#
#   lm_eval --tasks caims --include_path THIS_FOLDER --apply_chat_template \
#     --model hf --model_args pretrained=HuggingFaceTB/SmolLM2-135M-Instruct --device cpu \
#     --metadata '{"caims": {"judge": "anthropic/claude-sonnet-5"}}'
#
# Add "dataset": "tests.jsonl" beside "judge" to ask your own questions, or to run the tests that
# `caims select --as-tests` wrote.
task: caims
class: !function caims_evals.lm_eval.CaimsTask
output_type: generate_until
generation_kwargs:
  # lm-eval's defaults would cut an answer at its first blank line, and at 256 tokens.
  until: []
  max_gen_toks: 1024
  do_sample: false
# Options that --metadata leaves out can go here, as in:
# caims: {judge: anthropic/claude-sonnet-5, threshold: 80}
