# CI runs the loop itself on the merge result, also in a merge queue, and keeps the ledger as an artifact. Add
# .loopgen/audit.jsonl to .gitignore.
# Save it under .github/workflows/, replace OWNER with the account that hosts loopgen, and make `gate` a required check.
name: loopgen
on:
  pull_request:
    types: [opened, edited, synchronize, reopened, labeled, unlabeled]
  merge_group:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      # A queue has no labels, and holds only pull requests that have passed this check.
      RULE_CHANGE: ${{ github.event_name == 'merge_group' || contains(github.event.pull_request.labels.*.name, 'rule-change') }}
      QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
    steps:
      - name: Install loopgen
        run: cargo install --locked --git https://github.com/OWNER/loopgen --tag v0.9.0 loopgen
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install the project's dependencies
        run: npm ci
      - name: Run the loop
        run: |
          if [ "$RULE_CHANGE" = true ]; then set -- --trust-working-copy; fi
          if [ -n "$QUEUE_BASE" ]; then set -- "$@" --base "$QUEUE_BASE"; fi
          loopgen run change "$@"
      - uses: OWNER/loopgen/.github/actions/audit-check@v0.9.0
        if: ${{ !cancelled() }}
        with:
          require: change
          allow-rule-change: ${{ env.RULE_CHANGE }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: ledger-${{ github.run_id }}-${{ github.run_attempt }}
          path: .loopgen/audit.jsonl
          include-hidden-files: true
