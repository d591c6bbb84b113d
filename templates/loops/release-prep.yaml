# yaml-language-server: $schema=../../schema/template.schema.json
title: Release preparation
category: delivery
roles: [developer, ops]
goal: Prepare a release up to the point where a maintainer only has to tag and publish it.
expectedOutcome: >-
  The version and notes are updated, the built package has been tried, and the remaining publish commands are
  listed.
trigger:
  type: release_planned
  when: a new version is about to be cut, tagged or published
contextFiles: [changelog, manifests, lockfiles, ci, contributing]
contextSources:
  - The commits since the last release on this branch
  - The previous release commit and the release workflow
actions:
  - >-
    Find the last release on this branch, for example with `git describe --tags --abbrev=0`, and read its
    commit to see which files a release touches. Read the release workflow to learn what sets off publishing.
    If a tool owns versions and notes, give it its input instead of editing its output.
  - >-
    Choose the version from what changed in the public interface since that tag, under the project's own
    scheme. Commit prefixes are only a hint: a removed option, a changed default or a higher minimum runtime
    can arrive labelled as a fix.
  - >-
    Search for the old version with `git grep -F` and judge each hit. Update manifests, version constants,
    requirements between workspace packages and install snippets, and let the package manager refresh the
    project's own lockfile entry. Beware of bump commands that also commit and tag.
  - >-
    Move the unreleased notes under the new version, with breaking changes and their migration steps first,
    and update the comparison links. Check the notes against the commit range for anything users would notice
    that is missing.
  - >-
    Build the real package from a clean copy with a pack or dry-run command, and list its contents. Look for
    missing assets and licence files, stray local files, and dependencies that point at a path or a branch.
  - >-
    Install that package in an empty folder outside the repository, confirm the version it reports and run the
    first documented example. Tests run against the source tree, so they cannot see a file that was left out.
  - >-
    Hand over the version and why, any blockers, and the exact tag and publish commands, with workspace
    packages in dependency order. Do not run them or push a tag: a published version usually cannot be
    replaced.
verification:
  checks: [install, format, lint, typecheck, build, test]
  acceptanceCriteria: >-
    The version fits the changes and is the same everywhere it is declared. The package was tried outside the
    source tree, the diff holds only release changes, and nothing was tagged or published.
  makerChecker: true
  onWeakening: fail
stopCriteria:
  timeoutMinutes: 60
  requireHumanInputOn:
    - the range holds a breaking change that the requested version does not allow
    - the version is already tagged or published
    - the package cannot be built or tried without signing or publishing credentials
permissions:
  allowNetwork: true
