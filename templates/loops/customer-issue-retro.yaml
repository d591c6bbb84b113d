# yaml-language-server: $schema=../../schema/template.schema.json
title: Customer issue retrospective
category: cross-functional
roles: [solutions, product, ops, qa]
goal: Explain how a problem reached a customer and which changes would stop the next one of its kind.
expectedOutcome: >-
  A blameless retrospective gives the impact, a sourced timeline, the causes and a few actions that can be
  verified.
trigger:
  type: customer_issue_resolved
  when: a customer-reported bug or incident is over and needs a retrospective or postmortem
contextFiles: [docs, changelog, tests, ci]
contextSources:
  - The customer's report and the support conversation
  - Logs, alerts and deployment records for the period
  - The commits that introduced and fixed the problem
actions:
  - >-
    Start from what the customer was trying to do, what they saw and what it cost them. Keep the number who
    reported it apart from the number affected, and write unknown where there is no data. Leave out names,
    account identifiers and private log contents.
  - >-
    Build a timeline in one time zone, with a source for each entry: introduced, released, first hit,
    reported, understood, fixed and confirmed by the customer. A commit date is not a deployment date; `git
    tag --contains` shows which releases carried the fault and the fix.
  - >-
    Confirm the mechanism in a scratch checkout by running the customer's case before and after the fix. If
    you cannot, call the cause a hypothesis. Separate the trigger from the conditions that let it do harm, and
    search for the same pattern elsewhere in the code.
  - >-
    Ask of each safeguard why it missed this: the tests, review, staged rollout, monitoring and support
    triage. Examine the longest gap in the timeline. Describe what people could see at the time, by role;
    "human error" only raises the question of what made the error easy.
  - >-
    Check whether the customer is really whole: the fix may stop new damage and leave bad data or a workaround
    behind. Search earlier retrospectives for the same cause, and see whether their actions were done.
  - >-
    Propose three to five actions, each tied to a cause, with an owning role and a way to tell that it is
    done. Prefer making the fault impossible, then catching it automatically, to reminders and training. For
    each, say whether it would have changed this timeline.
  - >-
    Put the retrospective beside the project's incident reviews, else in `docs/retros/`, named by date and
    symptom. Add a short draft for the customer, free of internal names and of promises that nobody has
    approved, and do not send it.
verification:
  checks: [format, lint, test]
  acceptanceCriteria: >-
    Times and impact figures have sources, and hypotheses are labelled. The causes explain both the fault and
    why it went unnoticed, each action answers one of them, and no customer or employee can be identified.
  makerChecker: true
  onWeakening: fail
stopCriteria:
  requireHumanInputOn:
    - the problem is still affecting customers
    - the evidence suggests a security breach, exposed personal data or a broken contract
    - the repository is public and the account cannot be written without confidential details
