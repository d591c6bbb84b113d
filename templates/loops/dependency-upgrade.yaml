# yaml-language-server: $schema=../../schema/template.schema.json
title: Dependency upgrade
category: maintenance
roles: [developer, ops]
recommended: true
goal: Upgrade one dependency or one related group, and adapt the code to what changed upstream.
expectedOutcome: >-
  Manifest, lockfile and calling code agree on the new versions, with a note of the upstream changes that
  matter here.
trigger:
  type: dependency_update
  when: a library is outdated, deprecated or named in a security advisory
  cadence: weekly
contextFiles: [manifests, lockfiles, ci, contributing]
contextSources:
  - Upstream release notes and migration guides for every version crossed
  - Security advisories for the locked versions
actions:
  - >-
    Take the package you were given, or list outdated ones with the project's package manager and put
    reachable vulnerabilities first. Choose one, with the packages that must move with it, such as its plugins
    and type definitions. If it is pinned, patched or overridden, find out why with `git blame`.
  - >-
    Install from the current lockfile and run the tests before changing anything, keeping the warnings.
    Otherwise you cannot tell an old failure from one the upgrade brought.
  - >-
    Read the notes for every release between the locked version and the target, and search the code for each
    removed API, renamed option and changed default. Treat a minor release below 1.0 as a major one. Confirm
    that the target supports the oldest runtime this project does.
  - >-
    Upgrade by name with the package manager and version that wrote the lockfile, keeping the manifest's range
    style. Never hand-edit or delete the lockfile, or force past a peer conflict. In a published library,
    raise the lower bound only if the code needs it.
  - >-
    Read the lockfile diff for unrelated upgrades, a second copy of the same package, changed registry
    addresses, new install scripts and changed licences. For an advisory, confirm that no affected version
    remains anywhere in the tree.
  - >-
    Move the call sites to the new API and clear the deprecation warnings that the upgrade added. Where tests
    mock the dependency they prove nothing about it, so exercise the real one once, above all for
    serialisation, dates and network defaults.
  - >-
    Hand over the old and new versions, each upstream change that touched this code, notable transitive
    changes, and upgrades you held back with the reason.
verification:
  checks: [install, lint, typecheck, build, test]
  acceptanceCriteria: >-
    The lockfile changes only for the chosen packages and what they require. Each breaking change in the
    versions crossed is handled or shown not to apply.
  makerChecker: true
stopCriteria:
  timeoutMinutes: 60
  requireHumanInputOn:
    - the upgrade raises the minimum runtime or changes this project's public API
    - the new version changes its licence, changes owner or adds an install script
    - an advisory has no fixed version, or the versions resolve only with an override or a fork
permissions:
  allowNetwork: true
