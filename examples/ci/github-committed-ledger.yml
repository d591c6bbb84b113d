# Contributors run the loop and commit the ledger. This job runs none of the project's code.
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
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the gate needs the target and the merge base
          persist-credentials: false
      - uses: OWNER/loopgen/.github/actions/audit-check@v0.9.0
        with:
          require: change
          since: 14d
          # require-up-to-date: true # accept no pass of a branch that is behind
          allow-rule-change: ${{ contains(github.event.pull_request.labels.*.name, 'rule-change') }}
