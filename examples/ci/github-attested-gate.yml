# CI runs the loop and signs the result. A second job, which runs none of the project's code, accepts only a signed pass
# on the pull request's merge result. Add .loopgen/audit.jsonl and .loopgen/attestations/ to .gitignore.
# Save it under .github/workflows/, replace OWNER with the account that hosts loopgen, and make `gate` a required check.
#
# `--attest` puts this repository's name in a public log for good, even if the repository is private. To keep it out, set
# LOOPGEN_FULCIO_URL, LOOPGEN_REKOR_URL and LOOPGEN_TRUSTED_ROOT to a Sigstore instance of your own.
# A pull request from a fork cannot sign, so it fails until a maintainer pushes its commits to a branch.
name: loopgen
on:
  pull_request:
    types: [opened, edited, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

env:
  RULE_CHANGE: ${{ contains(github.event.pull_request.labels.*.name, 'rule-change') }}

jobs:
  run:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write # the checks can use this too, so no cloud role should trust this job
    steps:
      - name: Install loopgen
        run: cargo install --locked --git https://github.com/OWNER/loopgen --tag v0.9.0 loopgen
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install the project's dependencies
        run: npm ci
      - name: Run the loop and sign the result
        run: |
          if [ "$RULE_CHANGE" = true ]; then set -- --trust-working-copy; fi
          loopgen run change --attest "$@"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: evidence
          path: |
            .loopgen/audit.jsonl
            .loopgen/attestations/
          include-hidden-files: true
          overwrite: true

  gate:
    needs: run
    if: ${{ always() }} # GitHub counts a required check that was skipped as passed
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: evidence
          path: .loopgen
      - uses: OWNER/loopgen/.github/actions/audit-check@v0.9.0
        with:
          require: change
          require-attested: true
          allow-rule-change: ${{ env.RULE_CHANGE }}
          # With the `run` job in a reusable workflow that pull requests cannot edit, accept only that one:
          # certificate-identity: https://github.com/acme/ci/.github/workflows/loop.yml@refs/heads/main
