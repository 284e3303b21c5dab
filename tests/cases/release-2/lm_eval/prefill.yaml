task: prefill
class: !function caims_evals.lm_eval.CaimsTask
caims: {judge: anthropic/claude-sonnet-5}
dataset_path: json
dataset_kwargs: {data_files: docs.jsonl}
test_split: train
generation_kwargs: {until: [], max_gen_toks: 64}
doc_to_text: "{{q}} Begin with: The answer is"
gen_prefix: "The answer is"
doc_to_target: "{{options[label]}}"
