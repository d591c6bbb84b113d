# yaml-language-server: $schema=../../schema/template.schema.json
title: Version upgrade check
category: delivery
roles: [developer, ops, solutions]
goal: >-
  Assess what moving to a new runtime, framework or platform version would break, before anyone commits to it.
expectedOutcome: A report gives a go or no-go, the blockers found in a trial, and the order in which to migrate.
trigger:
  type: upgrade_proposed
  when: someone asks whether the project can move to a new runtime, framework or database version
contextFiles: [manifests, lockfiles, ci, docs]
contextSources:
  - The vendor's migration guides, compatibility tables and support dates
  - Version manager files, container images and deployment settings
actions:
  - >-
    Name the current and target versions, and find every place that fixes the current one: manifests, version
    manager files, CI matrices, base images and hosting settings. Note where they already disagree, and keep
    the version you build with apart from the oldest one you promise users.
  - >-
    Read the migration guide for each major version on the way, and note any that cannot be skipped. For each
    breaking change record the affected files, or the search that found none. Look hardest at changed
    defaults, such as encoding, collation, TLS and time zones, which raise no compile error.
  - >-
    Run the suite on the current version with deprecation warnings switched on. Separate the warnings in this
    project's code from those in its dependencies, since only the first can be fixed here.
  - >-
    For each plugin, driver, native extension and build tool, find the first release that supports the target
    and whether it also supports the current version. An open-ended version range is not evidence of support;
    look for release notes or a CI matrix.
  - >-
    Try the target in a throwaway copy with its own toolchain and empty caches, printing the version from
    inside the build. Install, build, test and start the program, patching past each failure only to see the
    next. Compare the test count with today's, as a new runner can silently find fewer.
  - >-
    Write the report beside the project's design documents, else in `docs/upgrades/`, named for the target.
    Give the verdict, the blockers with their errors, what was not tried, and the end of support for both
    versions. Leave the project's own version pins unchanged.
  - >-
    Order the work into changes that run on both versions and can ship now, the switch itself, and later
    clean-up. Mark any step that cannot be undone, such as a new on-disk format.
verification:
  checks: [format, lint, test]
  acceptanceCriteria: >-
    Each finding cites a vendor note with the affected code, or a trial result. The verdict says whether the
    target was really run, and no trial patch or version change is left in the tree.
  makerChecker: true
  onWeakening: fail
stopCriteria:
  timeoutMinutes: 90
  requireHumanInputOn:
    - no target version is given and more than one is reasonable
    - an essential dependency has no release that supports the target
    - the trial needs a system-wide install, a licence or a hosted service
permissions:
  allowNetwork: true
