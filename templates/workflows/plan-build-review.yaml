# yaml-language-server: $schema=../../schema/workflow.schema.json
version: 1
description: Agree on a plan, then build, check, review and open a pull request.
keywords: [plan, design, feature, implement, migrate, migration, redesign, rewrite, architecture, integrate, new]
steps:
  plan:
    agent: auto
    access: read
    reads: [plan]
    rounds: 5
    prompt: |
      Write the plan for this task. Whoever builds it will have the plan and the repository, and cannot ask you.

      Read first: the project's instructions for contributors, the code that the task touches, its callers and its
      tests, and the nearest thing that was already built the same way. Name only files and symbols that you have seen.
      Prefer the smallest design that does the whole task.

      Use these headings, and keep it short enough to read in two minutes:

      - Goal: what will be true afterwards, and what is left out on purpose.
      - Approach: the design, the existing code that it builds on, and in a line why not the obvious alternative.
      - Changes: in order, each with its files and what changes there.
      - Proof: the tests to add, each as an input and its expected result, with the edge and failure cases.
      - Risks: what could break for existing callers, stored data or deployments, and how the plan prevents it.
      - Questions: only what the repository cannot answer and what would change the plan, five at most. Give each your
        recommended answer with its reason, and write the plan as if those answers were accepted. Leave the heading
        out if there are none.

      If you are given an earlier plan and a person's remarks, keep what they did not question, fold their answers in,
      and write the whole plan again.
  lock:
    gate: Lock the plan?
    reads: [plan]
    next: { lock: build, revise: plan }
  build:
    agent: auto
    reads: [plan]
    prompt: |
      Build what the plan says. A person has agreed to it, with the recommended answer to each question unless they
      said otherwise. Where the code proves a detail of the plan wrong, make the smallest departure that keeps its goal.

      Follow the conventions of the code around you, and use the helpers that the project already has. Add tests that
      would fail without your change, for the error paths too, and update any docs that it makes untrue. Leave
      unrelated code alone, and leave no stubs or dead code behind. Run the project's checks before you finish.

      Report what you changed, what you ran and its result, each departure from the plan, and anything left undone.
  test:
    check: all
    next: { pass: review, fail: fix }
  review:
    agent: auto
    access: read
    reads: [plan, review, fix]
    prompt: |
      Review the change as the engineer who will be paged when it breaks. Read each changed file around the diff, and
      the callers of whatever changed its behaviour. The author's report is a claim; only the code is evidence.

      Ask, in this order: Is every part of the plan there, and nothing that it ruled out? Is the code right for empty,
      large, malformed and concurrent input, and when a call fails halfway? Does it break a caller or stored data, or
      trust input that it should not? Would the tests fail if the code were wrong, and was any existing test weakened?

      Report a finding only once you have traced it: give file and line, the input or state that triggers it, what
      goes wrong, and the smallest fix. Mark each as blocking or optional. Taste, and anything a formatter or linter
      decides, is not a finding. If an earlier review is shown, first say of each point whether it is now settled, and
      do not raise the bar between rounds.

      Request changes only for a blocking finding. Otherwise approve, and say what you could not check.
    next: { approve: decide, changes-requested: fix }
  fix:
    agent: auto
    reads: [plan, review, test]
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
    reads: [plan, review]
