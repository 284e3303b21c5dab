task: choice_index
class: !function caims_evals.lm_eval.CaimsTask
caims: {judge: anthropic/claude-sonnet-5}
dataset_path: json
dataset_kwargs: {data_files: docs.jsonl}
test_split: train
generation_kwargs: {until: [], max_gen_toks: 64}
doc_to_text: "{{q}} Say yes or no."
doc_to_choice: options
doc_to_target: label
metric_list: [{metric: exact_match}]
