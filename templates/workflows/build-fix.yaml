# yaml-language-server: $schema=../../schema/workflow.schema.json
version: 1
description: Make a change, then fix it until the checks pass.
keywords:
  [lint, fix lint, lint error, format, type error, failing test, test fail, fix the test, tests pass, fix the build,
   build fail, ci, fix ci, compile, warning, rename, bump, upgrade, dependency, green]
# Nobody reviews the result, so weakened checks must not end the run as done.
onWeakening: fail
steps:
  build:
    agent: auto
    prompt: |
      Do the task with the smallest change that does all of it. Read the code that it touches first. If the task is
      about a failing check, run that check before you edit, so that you work from its real output.

      Follow the conventions of the code around you, and use the helpers that the project already has. Add tests that
      would fail without your change, for the error paths too, and update any docs that it makes untrue. Leave
      unrelated code alone, and leave no stubs or dead code behind. Run the project's checks before you finish.

      Report what you changed, what you ran and its result, and anything left undone.
  test:
    check: all
    next: { pass: done, fail: fix }
  fix:
    agent: auto
    reads: [build, fix]
    prompt: |
      The checks failed. Run the failing one yourself and start with its first error, since later ones often follow
      from it. Find the cause before you edit. If an earlier attempt is shown and the failure is the same, its theory
      was wrong: undo what did not help, and gather new evidence rather than trying a variation.

      Never get to green by deleting, skipping or loosening a test, silencing a lint, or special-casing test input. If
      the cause is outside the code, such as a missing tool or service, change nothing and say what is needed.

      Run the checks again, then report the cause, the fix, and what you have ruled out.
    next: test
