# yaml-language-server: $schema=template.schema.json
title: Name the task
category: maintenance # or delivery, quality, knowledge, cross-functional
roles: [developer] # also qa, product, ops, data, solutions
goal: Say in one sentence what the agent is to achieve.
expectedOutcome: Say what exists when it is done.
trigger:
  type: manual
  when: someone asks for this task # completes "Use when ..."; agents choose a skill by it
contextFiles: [readme, tests] # the scan turns these into the project's own paths
contextSources: [] # other things to read, in words
actions:
  - Give the first step as you would to a capable colleague who is new here.
  - Name the shortcut that looks right and is wrong.
verification:
  checks: [lint, test] # names from `commands`; those that the project lacks are left out
  acceptanceCriteria: Say what a reviewer must confirm that the commands cannot show.
  makerChecker: true
stopCriteria:
  requireHumanInputOn:
    - the task turns out to need a decision that is not the agent's to make
