# Five experiments with matched controls, and no judge. Run it with --apply_chat_template.
task: caims_probes
class: !function caims_evals.lm_eval.ProbesTask
generation_kwargs:
  until: []
  max_gen_toks: 1024
  do_sample: false
  temperature: 0
metadata:
  caims_probes:
    seed: 0
    items: 48
