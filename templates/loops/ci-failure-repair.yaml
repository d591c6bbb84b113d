# yaml-language-server: $schema=../../schema/template.schema.json
title: CI failure repair
category: maintenance
roles: [developer, ops]
recommended: true
goal: Find why the CI pipeline fails and fix the cause without making the pipeline check less.
expectedOutcome: The failure is explained from the log and fixed, or shown to lie outside the repository.
trigger:
  type: ci_failure
  when: a CI job fails on a branch or pull request, or passes locally and fails in CI
contextFiles: [ci, manifests, lockfiles, contributing]
contextSources:
  - The failed job's full log
  - The log of the last passing run of the same job
actions:
  - >-
    Read the failed job's log from the top and find the first real error; the last lines are usually its
    aftermath. Note the commit, the step, its exact command and which matrix entries failed.
  - >-
    Compare with the last passing run. If the target branch fails the same way, or an unchanged commit has
    turned red, look for what moved outside the code: a runner image, a floating action or tool version, an
    unlocked dependency, an expired certificate.
  - >-
    Run the step's own command in a fresh checkout, with the job's tool versions, working directory and
    variables, `CI=true` among them. Pull request jobs often build a merge with the target branch, so
    reproduce that merge too.
  - >-
    If it passes locally, remove the differences one at a time: ignored or uncommitted files, file name case,
    line endings, time zone and locale, a shallow clone without tags, a stale cache, secrets withheld from
    forks. Exit code 137 means the process was killed, often for memory.
  - >-
    Fix it where the fault lies, in the code, a generated file or the pipeline. Do not add `continue-on-error`
    or `|| true`, drop a matrix entry or narrow a path filter. Retry only a network fetch that the log shows
    to be transient, and give any temporary pin a comment saying what lifts it.
  - Run the steps that come after the broken one. CI never reached them, so they may hide a second failure.
  - >-
    Hand over the log line, the cause, and the command that failed before and passes now. Name what only the
    CI runner can confirm, and do not call the pipeline green until a run on the new commit is.
verification:
  checks: [format, lint, typecheck, build, test]
  acceptanceCriteria: >-
    The change explains the first error in the log. Every job, matrix entry and trigger that ran before still
    runs and can still fail the pipeline.
  makerChecker: true
stopCriteria:
  requireHumanInputOn:
    - the fix needs a secret, wider token permissions or a runner setting
    - the job's log is unavailable and the failure does not reproduce locally
    - the failing job deploys or publishes, so that reproducing it would have real effects
permissions:
  allowNetwork: true
