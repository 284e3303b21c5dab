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
  pull-requests: write

env:
  # Where pip gets caims-evals, such as git+https://HOST/PATH@COMMIT or the path of a wheel.
  # Do not give the bare name: on PyPI it is not ours, and this job holds your API key.
  CAIMS_SOURCE: ""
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
      - name: Check for a key

        env:
          HAS_KEY: ${{ secrets.ANTHROPIC_API_KEY != '' }}
        run: |
          if [ "$HAS_KEY" != true ]; then
            echo "**Not judged.** This run has no ANTHROPIC_API_KEY, as a pull request from a fork" \
              "gets no secrets. To judge it, a maintainer can push it to a branch of this" \
              "repository. The gate does not pass until then." | tee -a "$GITHUB_STEP_SUMMARY"
            exit 3
          fi

      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install
        id: install
        run: |
          if [ -z "$CAIMS_SOURCE" ]; then
            echo "Set CAIMS_SOURCE in this workflow to where pip can get caims-evals, such as" \
              "git+https://HOST/PATH@COMMIT." | tee -a "$GITHUB_STEP_SUMMARY"
            exit 2
          fi
          python -m pip install "$CAIMS_SOURCE"

      # Add a step here that asks your assistant your test questions, and writes $ANSWERS.

      - name: Restore the judge's replies
        uses: actions/cache/restore@v5
        with:
          path: .caims/cache
          key: caims-replies-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: caims-replies-

      - name: Restore the baseline
        uses: actions/cache/restore@v5
        with:
          path: .caims/baseline
          key: caims-baseline-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: caims-baseline-

      - name: Score
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          mkdir -p caims-results
          caims score "$ANSWERS" --min-pass-rate 0.8 \
            -o caims-results/verdicts.jsonl --junit caims-results/score.xml \
            --markdown | tee caims-results/score.md | tee -a "$GITHUB_STEP_SUMMARY"

      - name: Compare with the baseline
        if: ${{ !cancelled() && steps.install.outcome == 'success' && github.event_name == 'pull_request' }}
        run: |
          printf '\n---\n\n' >> "$GITHUB_STEP_SUMMARY"
          if [ ! -f .caims/baseline/verdicts.jsonl ]; then
            echo "There is no baseline to compare with. A passing run on the main branch saves one." \
              | tee -a "$GITHUB_STEP_SUMMARY"
            exit 3
          fi
          caims compare .caims/baseline/verdicts.jsonl caims-results/verdicts.jsonl \
            --fail-on-regression --max-new-failures 0 --junit caims-results/compare.xml \
            --markdown | tee caims-results/compare.md | tee -a "$GITHUB_STEP_SUMMARY"

      - name: Comment on the pull request
        if: ${{ !cancelled() && steps.install.outcome == 'success' && github.event_name == 'pull_request' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          mark='<!-- caims-evals -->'
          {
            echo "$mark"
            if [ -s caims-results/compare.md ]; then
              printf 'This run alone: %s\n\n' "$(head -n 1 caims-results/score.md)"
              cat caims-results/compare.md
            elif [ -s caims-results/score.md ]; then
              printf '**FAILED: The run could not be compared with a baseline.**\n\n'
              cat caims-results/score.md
            else
              echo "**FAILED: The answers could not be scored.** The job's log says why."
            fi
          } > comment.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours=".user.login == \"github-actions[bot]\" and (.body | startswith(\"$mark\"))"
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq ".[] | select($ours) | .id" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field body=@comment.md
          else
            gh api --silent "$issues/$NUMBER/comments" --field body=@comment.md
          fi

      - name: Write the report
        if: ${{ !cancelled() }}
        run: |
          if [ -f caims-results/verdicts.jsonl ]; then
            caims report caims-results/verdicts.jsonl -o caims-results/report.html
          fi

      - name: Upload the report
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        uses: actions/upload-artifact@v7
        with:
          name: caims-results
          path: caims-results

      - name: Save the judge's replies
        if: ${{ always() && steps.install.outcome == 'success' }}
        uses: actions/cache/save@v5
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
        uses: actions/cache/save@v5
        with:
          path: .caims/baseline
          key: caims-baseline-${{ github.run_id }}-${{ github.run_attempt }}
