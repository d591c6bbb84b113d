# yaml-language-server: $schema=../../schema/template.schema.json
title: Coverage gap fill
category: quality
roles: [developer, qa]
goal: Add tests for the untested behaviour that would cost most if it broke.
expectedOutcome: New tests cover the chosen gaps, and each has been seen to fail when its behaviour is broken.
trigger:
  type: coverage_gap
  when: important code lacks tests, or coverage has dropped
  cadence: weekly
contextFiles: [tests, manifests, ci, docs]
contextSources:
  - A branch coverage report, if the project can produce one
  - The history of bug fixes in the area
actions:
  - >-
    Measure branch coverage with the project's tool, including files that no test imports. Without a tool,
    make a suspect branch fail on purpose and see whether any test notices. Code run in a subprocess or by
    another suite may only look uncovered.
  - >-
    Rank the gaps by the harm of a bug and by how often `git log` shows the file being fixed. Permissions,
    money, data writes, parsing and error recovery come before accessors and generated code. Choose a few
    behaviours, not a percentage.
  - >-
    For each, write down the input and the right result from the documentation or the callers' needs before
    you run it. Include both sides of each boundary and what must stay unchanged after a failure. Where
    today's output is the only specification, say so in the test's name.
  - >-
    Test through the public interface, with the fixtures that neighbouring tests use. Replace only what is
    slow or outside the process, such as the network and the clock, and do not export a private function to
    reach it.
  - >-
    Assert exact results, the specific error and the state left behind. A test that only checks that nothing
    threw, that a value exists or that a mock returned what it was given adds coverage and catches nothing.
  - >-
    Prove each test by breaking its target: flip the condition, shift the boundary or delete the write. It
    must fail on its assertion. Restore the source, then run the new tests alone and in another order, and
    confirm that the normal test command finds them.
  - >-
    If a test exposes a real bug, hand it over as a reproduction instead of asserting the wrong result or
    committing it skipped. Report the behaviours now covered, the break that each test caught, and the
    riskiest gaps left.
needs: [test]
verification:
  checks: [format, lint, typecheck, test]
  acceptanceCriteria: >-
    Each new test would fail on a plausible bug and survive a refactoring that keeps behaviour. Production
    code, coverage thresholds and coverage exclusions are unchanged.
  makerChecker: true
  onWeakening: fail
stopCriteria:
  requireHumanInputOn:
    - a new test shows that existing behaviour is wrong
    - the behaviour cannot be reached without restructuring production code or calling a live service
