# yaml-language-server: $schema=../../schema/template.schema.json
title: Test repair
category: maintenance
roles: [developer, qa]
recommended: true
goal: Find why tests fail, fix the cause, and leave the assertions as strong as they were.
expectedOutcome: >-
  The failing tests pass for a stated reason and would still catch the fault they were written for.
trigger:
  type: test_failure
  when: tests fail or turn flaky
contextFiles: [tests, manifests, contributing]
contextSources:
  - The failing test's full output, with its seed and run order
  - The history of the test and of the code it calls
actions:
  - >-
    Run the failing test alone, then with its suite, and keep the expected and actual values. If it fails only
    with the suite, halve the tests that run before it until you find the one that leaks state. If it comes
    and goes, repeat it and record how often it fails.
  - >-
    Group failures by their first stack frame in the project's code. Start with import, fixture and set-up
    errors, since one of those can fail a whole file.
  - >-
    Find the commit that broke it with `git log` on the code under test, or with `git bisect run` in a
    separate worktree. Decide from that commit's intent and the documented behaviour whether the code or the
    test is wrong; with no evidence of an intended change, trust the test.
  - >-
    When the code is wrong, fix it for every input of that kind, never just for the test's values. When the
    test is out of date, work out the new expected value from the requirement instead of pasting the actual
    one, and read each changed line of a snapshot before accepting it.
  - >-
    For a flaky test, take control of what varies: inject the clock, seed the randomness, wait on the
    condition, give each test its own port and folder. Sleeps, retries, looser tolerances and longer timeouts
    only hide it, and the race may be in the product.
  - >-
    Take the fix out and see the original failure return, then put it back. If you edited the test, also break
    the behaviour it guards and see it fail. Repeat a flaky test long enough that the old rate would have
    produced several failures.
  - >-
    Report for each group the cause, whether code or test was at fault, and the evidence for any expected
    value you changed. For a flaky test give failures per runs, before and after.
needs: [test]
verification:
  checks: [lint, typecheck, test]
  acceptanceCriteria: >-
    Each changed expectation traces to an intended change in behaviour. No failure is hidden by a retry, a
    sleep, a looser match, a mock of the code under test or a special case for test input.
  makerChecker: true
  onWeakening: fail
stopCriteria:
  requireHumanInputOn:
    - the test and the documented behaviour disagree
    - the test covers behaviour that was removed on purpose and ought to be deleted
    - the failure needs a service or data that cannot be run locally
