# CI runs the loop itself and keeps the ledger as an artifact. With .loopgen/audit.jsonl and .loopgen/state/ in
# .gitignore, pull requests never conflict over them.
# Save it under .github/workflows/, replace OWNER with the account that hosts loopgen, and make `gate` a required check.
name: loopgen
on:
  pull_request:
    types: [opened, edited, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      RULE_CHANGE: ${{ contains(github.event.pull_request.labels.*.name, 'rule-change') }}
    steps:
      - name: Install loopgen
        run: cargo install --locked --git https://github.com/OWNER/loopgen --tag v0.8.0 loopgen
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }} # not the merge commit, which is another tree
          fetch-depth: 0
          persist-credentials: false
      - name: Install the project's dependencies
        run: npm ci
      - name: Run the loop
        run: |
          if [ "$RULE_CHANGE" = true ]; then set -- --trust-working-copy; fi
          loopgen run test-repair "$@"
      - uses: OWNER/loopgen/.github/actions/audit-check@v0.8.0
        if: ${{ !cancelled() }}
        with:
          require: test-repair
          allow-rule-change: ${{ env.RULE_CHANGE }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: ledger-${{ github.run_id }}-${{ github.run_attempt }}
          path: .loopgen/audit.jsonl
          include-hidden-files: true
