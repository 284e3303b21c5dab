# Scores your assistant's answers, and compares a pull request with the main branch.
name: caims

on:
  pull_request:
  push:
    branches: [main]
  # GitHub drops a cache after seven idle days. This keeps the baseline and the replies.
  schedule:
    - cron: "17 4 * * 1,4"
  workflow_dispatch:

permissions:
  contents: read

env:
  ANSWERS: evals/answers.jsonl
  CAIMS_JUDGES: anthropic/claude-sonnet-5
  CAIMS_CACHE_DIR: .caims/cache

defaults:
  run:
    shell: bash

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install
        run: python -m pip install caims-evals

      # Add a step here that asks your assistant your test questions, and writes $ANSWERS.

      - name: Restore the judge's replies
        uses: actions/cache/restore@v4
        with:
          path: .caims/cache
          key: caims-replies-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: caims-replies-

      - name: Restore the baseline
        uses: actions/cache/restore@v4
        with:
          path: .caims/baseline
          key: caims-baseline-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: caims-baseline-

      - name: Score
        env:
          # A pull request from a fork gets no secrets, so only its cached rows can be scored.
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          mkdir -p caims-results
          caims score "$ANSWERS" --min-pass-rate 0.8 \
            -o caims-results/verdicts.jsonl --junit caims-results/score.xml \
            --markdown | tee -a "$GITHUB_STEP_SUMMARY"

      - name: Compare with the baseline
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        run: |
          printf '\n---\n\n' >> "$GITHUB_STEP_SUMMARY"
          if [ ! -f .caims/baseline/verdicts.jsonl ]; then
            echo "There is no baseline to compare with. A passing run on the main branch saves one." \
              | tee -a "$GITHUB_STEP_SUMMARY"
            exit 3
          fi
          caims compare .caims/baseline/verdicts.jsonl caims-results/verdicts.jsonl \
            --fail-on-regression --max-new-failures 0 --junit caims-results/compare.xml \
            --markdown | tee -a "$GITHUB_STEP_SUMMARY"

      - name: Write the report
        if: ${{ !cancelled() }}
        run: |
          if [ -f caims-results/verdicts.jsonl ]; then
            caims report caims-results/verdicts.jsonl -o caims-results/report.html
          fi

      - name: Upload the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: caims-results
          path: caims-results

      - name: Save the judge's replies
        if: ${{ always() }}
        uses: actions/cache/save@v4
        with:
          path: .caims/cache
          key: caims-replies-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Make this run the baseline
        if: ${{ github.event_name != 'pull_request' && github.ref == 'refs/heads/main' }}
        run: |
          mkdir -p .caims/baseline
          cp caims-results/verdicts.jsonl .caims/baseline/verdicts.jsonl

      - name: Save the baseline
        if: ${{ github.event_name != 'pull_request' && github.ref == 'refs/heads/main' }}
        uses: actions/cache/save@v4
        with:
          path: .caims/baseline
          key: caims-baseline-${{ github.run_id }}-${{ github.run_attempt }}
