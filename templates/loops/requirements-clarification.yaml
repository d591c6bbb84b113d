# yaml-language-server: $schema=../../schema/template.schema.json
title: Requirements clarification
category: cross-functional
roles: [product, developer, solutions]
goal: >-
  Turn a vague request into testable requirements and the few questions that must be answered before building.
expectedOutcome: >-
  A requirements note separates what was asked from what is assumed, with acceptance examples and ranked
  questions.
trigger:
  type: feature_request
  when: a request or ticket is too vague or contradictory to build or estimate
contextFiles: [readme, docs, decisions, tests]
contextSources:
  - The request in its author's own words, with any discussion and mock-ups
actions:
  - >-
    Quote the request, then say who has the problem, what they do today and what would count as solved. If it
    names a solution, such as an export button, find the need behind it and keep both on the page.
  - >-
    Read the code and tests for the area to establish what happens now. Answer for yourself every question
    that the repository can answer, and point out an existing feature that already meets part of the need.
  - >-
    Mark each word that two people could build differently, such as fast, recent, all or user. For each, give
    a concrete case in which the readings produce different results. Do not invent a number to make a
    requirement look measurable.
  - >-
    Look for what the request leaves unsaid: who may do it, what happens to existing data and clients, what a
    failure halfway leaves behind, how large it gets and whether it can be undone. Keep only the cases that
    this system can reach.
  - >-
    Write numbered requirements as observable behaviour, each with an example that has real values and with no
    choice of implementation. Label each as stated, implied by current behaviour, or assumed. List what is out
    of scope and the smallest part that is useful alone.
  - >-
    Rank the open questions by the cost of guessing wrong and lead with at most five. Give each its options,
    their consequences, your recommendation and the role that can decide, so that a one-word reply settles it.
    Turn cheap guesses into listed assumptions.
  - >-
    Save the note beside the project's specifications, else in `docs/requirements/`, named for the feature.
    Open with whether work can start and which questions block it. Do not begin the implementation.
verification:
  checks: [format, lint, test]
  acceptanceCriteria: >-
    A tester could decide pass or fail for each requirement. Every part of the request is covered or
    explicitly set aside, and no assumption is presented as agreed.
  makerChecker: true
  onWeakening: fail
stopCriteria:
  maxIterations: 2
  timeoutMinutes: 30
  requireHumanInputOn:
    - the request does not reveal who it is for or what problem it solves
    - two stakeholders' demands cannot both be met
    - the scope turns on a legal, pricing or contractual commitment
