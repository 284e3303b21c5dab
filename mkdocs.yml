site_name: caims-evals
use_directory_urls: false
theme:
  name: mkdocs
  highlightjs: false
markdown_extensions:
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Start:
      - index.md
      - tutorial.md
      - glossary.md
  - How to:
      - themes.md
      - gates.md
      - rag.md
      - agents.md
      - policy.md
      - labels.md
      - logs.md
      - server.md
      - trust.md
      - citations.md
      - debate.md
      - audit.md
      - probes.md
  - Frameworks:
      - inspect.md
      - deepeval.md
      - promptfoo.md
      - lm-eval.md
      - python.md
  - Reference:
      - Commands: reference/commands.md
      - Settings: reference/settings.md
      - Python API: reference/python.md
      - HTTP API: reference/http.md
      - Saved results: reference/results.md
      - rubric.md
      - The 19 questions: reference/questions.md
      - judges.md
      - files.md
      - Column names: reference/columns.md
      - report.md
      - The audit's rules: reference/audit.md
  - Reasons and limits:
      - limits.md
      - measurements.md
      - benchmarks.md
      - architecture.md
