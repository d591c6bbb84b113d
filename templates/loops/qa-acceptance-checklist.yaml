# yaml-language-server: $schema=../../schema/template.schema.json
title: QA acceptance checklist
category: cross-functional
roles: [qa, product]
goal: >-
  Write the checks that decide whether a change can be accepted, ordered by risk and usable by someone who did
  not build it.
expectedOutcome: >-
  A checklist ties each requirement to cases with exact expected results, and shows which have been run.
trigger:
  type: ready_for_qa
  when: a feature or fix is ready for acceptance testing or sign-off
contextFiles: [tests, docs, readme]
contextSources:
  - The requirements or ticket, with its acceptance criteria
  - The diff of the change under test
actions:
  - >-
    Draft the cases from the requirements before reading the implementation, with at least one for each
    criterion. A list derived from the code only confirms that the code does what it does. For a bug fix,
    begin with the reporter's own steps.
  - >-
    Then read the diff for what else it can affect: other users of a changed component, records created before
    the change, and each state of a feature flag. Add regression cases for those, and flag behaviour that no
    requirement asked for.
  - >-
    Pick one value from each class of input and the values on both sides of each limit. Where they apply, add
    the wrong role, another user's record, a double submit, an interrupted flow and keyboard-only use. Cover
    combinations of platform and setting in pairs instead of all of them.
  - >-
    Write each case with an id, its starting state and data, the actions, and one result that can be observed.
    Words such as "works" or "correctly" are not results. No case may depend on the one before it.
  - >-
    Match cases to automated tests by reading their assertions, not their names. Cite the test where it proves
    the case, and keep manual effort for the rest. Put a short smoke set first and mark the cases that block
    release.
  - >-
    Run the cases you can on a local build and record the commit and what you saw. Mark each passed, failed,
    blocked or not run; reading the code never earns a pass. For a failure, record the steps and the expected
    and actual result, and leave the fix to the author.
  - >-
    Save the checklist beside the project's test plans, else in `docs/qa/`, named for the feature. Head it
    with the blocking failures and the requirements still unproven, and leave the sign-off to a person.
verification:
  checks: [lint, build, test]
  acceptanceCriteria: >-
    Every requirement maps to a case that a stranger could run and judge. Each pass has an observed result or
    a named test that ran, and expected results come from the requirements.
  makerChecker: true
  onWeakening: fail
stopCriteria:
  requireHumanInputOn:
    - there is no statement of intended behaviour other than the code
    - a blocking case needs real payments, real customer accounts or a device you lack
    - it is unclear whether a difference from the requirements is a defect or an agreed change
