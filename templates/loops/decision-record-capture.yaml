# yaml-language-server: $schema=../../schema/template.schema.json
title: Decision record capture
category: knowledge
roles: [developer, product, solutions]
goal: >-
  Record one technical decision with the reasons its makers had, so that a later reader can tell whether it
  still holds.
expectedOutcome: >-
  A numbered decision record gives the context, the choice, the rejected options and the costs, with sources.
trigger:
  type: decision_made
  when: a choice that is costly to reverse has been made or proposed and has no decision record
contextFiles: [decisions, docs, contributing]
contextSources:
  - The discussion, issue or pull request where the choice was argued
  - The commits that carry it out
actions:
  - >-
    State the decision in one sentence that says what was chosen and for what. If it takes two, they are two
    records. A choice that is cheap to reverse and touches one file needs only a code comment; say so instead
    of writing a record.
  - >-
    Search the existing records for the same subject, and follow their template, folder and numbering. With
    none, start at `0001` in `docs/decisions/`, with the decision in the file name, and sections for status,
    context, decision, options and consequences.
  - >-
    Collect the reasons from the discussion you were given and from the commits, found with `git log -S` and
    `git blame`. Code shows what was chosen and never why. Where no source gives the reason, write that it is
    unknown instead of supplying a plausible one.
  - >-
    Write the context as it stood then: the problem, the constraints and what was not yet known, in words that
    the losing side would accept. Summarise the sources as well as linking them, since chat links expire.
  - >-
    List only options that were really considered, each with its best argument and the reason it lost. Then
    give the consequences, including what becomes harder, the work still owed, and the change in circumstances
    that should reopen the question.
  - >-
    Mark it accepted only if a source shows who accepted it; otherwise it is proposed. Keep the date of the
    decision apart from the date of writing. When an accepted record replaces an older one, link the two and
    change the old one's status, leaving its text intact.
  - >-
    Compare the decision with today's code and note any part not yet carried out. Add the record to the index
    if there is one, and hand over the questions that only its makers can answer.
verification:
  checks: [format, lint, test]
  acceptanceCriteria: >-
    The record holds one decision and at least one real cost. Its reasons, options, names and status all trace
    to a source, and earlier records change only in status and links.
  makerChecker: true
  onWeakening: fail
stopCriteria:
  maxIterations: 2
  timeoutMinutes: 30
  requireHumanInputOn:
    - no source gives the main reason for the choice
    - the sources disagree about what was decided
    - the decision contradicts an accepted record that nobody has withdrawn
