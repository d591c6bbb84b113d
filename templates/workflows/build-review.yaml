# yaml-language-server: $schema=../../schema/workflow.schema.json
version: 1
description: Build a change that needs no plan, then check, review and open a pull request.
keywords: [add, change, update, refactor, extract, replace, remove, support, pull request, open a pr]
steps:
  build:
    agent: auto
    prompt: |
      Do the task. First read the code that it touches, with its callers and tests. Where the task is silent, do what
      the project does in similar places, and note the assumption.

      Follow the conventions of the code around you, and use the helpers that the project already has. Add tests that
      would fail without your change, for the error paths too, and update any docs that it makes untrue. Leave
      unrelated code alone, and leave no stubs or dead code behind. Run the project's checks before you finish.

      Report what you changed, what you ran and its result, your assumptions, and anything left undone.
  test:
    check: all
    next: { pass: review, fail: fix }
  review:
    agent: auto
    access: read
    reads: [build, review, fix]
    prompt: |
      Review the change as the engineer who will be paged when it breaks. Read each changed file around the diff, and
      the callers of whatever changed its behaviour. The author's report is a claim; only the code is evidence.

      Ask, in this order: Does it do all that the task asks, and no more? Is the code right for empty, large, malformed
      and concurrent input, and when a call fails halfway? Does it break a caller or stored data, or trust input that
      it should not? Would the tests fail if the code were wrong, and was any existing test weakened?

      Report a finding only once you have traced it: give file and line, the input or state that triggers it, what
      goes wrong, and the smallest fix. Mark each as blocking or optional. Taste, and anything a formatter or linter
      decides, is not a finding. If an earlier review is shown, first say of each point whether it is now settled, and
      do not raise the bar between rounds.

      Request changes only for a blocking finding. Otherwise approve, and say what you could not check.
    next: { approve: decide, changes-requested: fix }
  fix:
    agent: auto
    reads: [review, test]
    prompt: |
      Fix what the latest check, review or person found, and nothing else.

      For a failed check, run it yourself and start with the first error, since later ones often follow from it. Find
      the cause before you edit. Never get to green by deleting, skipping or loosening a test, silencing a lint, or
      special-casing test input.

      For a review, confirm each blocking finding in the code, fix it wherever the same mistake occurs, and add the
      test that would have caught it. If a finding is wrong, leave the code and show why.

      Run the checks again. Then answer point by point: what was wrong and what you changed, or why you did not.
    rounds: 2
    exhausted: decide
    next: test
  decide:
    gate: What next?
    reads: [review, test]
    next: { open-pr: ship, one-more-round: fix, take-over: stop }
  ship:
    pullRequest: draft
    reads: [build, review]
