# yaml-language-server: $schema=../../schema/template.schema.json
title: Dead code cleanup
category: quality
roles: [developer]
goal: Remove code that can be shown to be unreachable, along with what existed only to support it.
expectedOutcome: >-
  The dead code is deleted with evidence for each removal, and doubtful candidates are listed and left in
  place.
trigger:
  type: manual
  when: unused functions, files, dependencies or retired feature flags need removing
  cadence: monthly
contextFiles: [manifests, tests, ci, docs]
contextSources:
  - Unused-code reports from the compiler or an analyser
  - The entry points and exports that the package declares
actions:
  - >-
    List the ways in first: binaries, published exports, routes, scheduled jobs, plugins and scripts that CI
    or deployment calls. Dead means unreachable from all of them. A library's public API is alive even when
    nothing in this repository calls it.
  - >-
    Gather candidates from the compiler or an unused-code tool, and treat them as leads. Add code that only
    its own tests call, and groups of functions that only call each other. Low coverage is no evidence that
    code is unused.
  - >-
    Search for each name with `git grep` across all file types, and for its parts, in case it is built from
    strings. Rule out reflection, dependency injection, discovery by file name, serialisation hooks, foreign
    callers and code for other platforms or build features.
  - >-
    Use `git log -S` with the name to find when its last caller left. Code added recently may be waiting for
    its caller, and a validation that lost its caller by accident is a bug to report. Keep applied migrations
    and readers of old stored formats.
  - >-
    Delete each proven candidate outright, with its private helpers, fixtures, settings, documentation and
    dependencies, then search again for what that freed. Delete a test only if the removed code was its whole
    subject. For a retired flag, keep the branch that production runs, which may not be the default.
  - >-
    Build from clean in every configuration you can, including examples and optional features, and start the
    program once. Caches hide a missing file, and dynamic loading fails only at run time.
  - >-
    List each removal with the search and the history that show it dead, and each deleted test with its
    subject. For candidates you kept, say what evidence would settle them, such as access logs.
verification:
  checks: [lint, typecheck, build, test]
  acceptanceCriteria: >-
    Nothing removed is public, loaded by name or needed by another build configuration or by stored data.
    Deleted tests covered only deleted code, and the remaining code was not refactored along the way.
  makerChecker: true
stopCriteria:
  requireHumanInputOn:
    - a candidate is an exported API, an endpoint or a job that another system may call
    - a feature flag's value in production cannot be seen from the repository
    - the unused code is a security or validation check that looks as if it should be called
