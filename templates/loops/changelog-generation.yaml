# yaml-language-server: $schema=../../schema/template.schema.json
title: Changelog generation
category: delivery
roles: [developer, product]
goal: Turn the changes since the last release into changelog entries that tell users what is different for them.
expectedOutcome: >-
  The changelog covers every user-visible change in the range, with upgrade steps for the breaking ones.
trigger:
  type: changes_merged
  when: merged changes need changelog entries or release notes
  cadence: weekly
contextFiles: [changelog, readme, contributing]
contextSources:
  - The commits and diffs since the last release tag
actions:
  - >-
    Follow the existing changelog's headings, tense and link style; if the project builds it from fragment
    files, write fragments instead. With no convention, start `CHANGELOG.md` with an Unreleased section. Leave
    released sections as they are.
  - >-
    Fix the range from the last release tag on this branch to `HEAD`, and list it with `git log
    --first-parent`, opening each merge to see what it brought. Choose by ancestry, never by date, and make
    sure the clone is not shallow.
  - >-
    Reduce the list to its net effect. A change and its revert cancel out, a feature and its follow-up fixes
    are one entry, and a bug that was never released needs none. Drop refactoring, test and CI work, and
    features still switched off.
  - >-
    Read the diff behind each remaining change, because subjects mislead. Then diff the public API, flags,
    configuration defaults and supported platforms across the whole range to catch a break that nobody
    announced.
  - >-
    Write each entry in the user's terms: for a fix, the symptom and when it occurred; for a feature, what
    they can now do and the option that does it. Avoid internal names, and give a speed-up figure only if the
    change recorded one.
  - >-
    Put breaking changes first, each with who is affected and what to write instead, and give every
    deprecation its replacement. Merge with entries already there, and take issue numbers and credits only
    from the history.
  - >-
    Walk the commit list once more and match each commit to an entry or a reason for leaving it out. Put the
    range and the omissions in your hand-over, and leave the version number and date to the release.
verification:
  checks: [format, lint, test]
  acceptanceCriteria: >-
    Each entry is supported by a diff in the range, no user-visible change is missing, and every breaking
    change says what to do. Released sections are unchanged.
  makerChecker: true
  onWeakening: fail
stopCriteria:
  requireHumanInputOn:
    - no tag or changelog heading shows where the last release ended
    - a change looks like a security fix that has not been disclosed
