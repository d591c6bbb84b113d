# Takes a task through build-review with nobody watching, and leaves a draft pull request.
# Save it under .github/workflows/, replace OWNER with the account that hosts loopgen, add the secret ANTHROPIC_API_KEY,
# and let Actions create pull requests in the repository's settings. Start it with `gh workflow run task -f task="..."`.
name: task
on:
  workflow_dispatch:
    inputs:
      task:
        description: What is to be done
        required: true

permissions:
  contents: write
  pull-requests: write

jobs:
  work:
    runs-on: ubuntu-latest
    timeout-minutes: 350
    steps:
      - name: Install loopgen and an agent
        run: |
          cargo install --locked --git https://github.com/OWNER/loopgen --tag v0.9.0 loopgen
          npm install --global @anthropic-ai/claude-code
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      # The agents and the checks are not given GitHub's token. Exit 3 says that the run has come to a gate.
      - name: Build, check and review
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          TASK: ${{ inputs.task }}
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          printf '%s' "$TASK" | loopgen workflow run build-review - --unattended --usd 20 || [ $? = 3 ]
      # It fails at any gate but the last, such as one about a weakened test: those are for a person.
      - name: Open a draft pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          loopgen decide decide open-pr
      - name: Keep unfinished work
        if: ${{ failure() || cancelled() }}
        run: |
          loopgen workflow cancel
          loopgen workflow log --transcripts > "$RUNNER_TEMP/run.log"
          git bundle create "$RUNNER_TEMP/run.bundle" --branches='loopgen/*' --not HEAD
      - uses: actions/upload-artifact@v4
        if: ${{ failure() || cancelled() }}
        with:
          name: unfinished-run
          path: ${{ runner.temp }}/run.*
