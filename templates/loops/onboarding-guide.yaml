# yaml-language-server: $schema=../../schema/template.schema.json
title: Onboarding guide
category: knowledge
roles: [developer, solutions]
goal: Write the path from a fresh clone to a first tested change, and prove it by walking it.
expectedOutcome: >-
  A guide takes a new contributor through set-up, a first change and review, with a sign of success at each
  stage.
trigger:
  type: new_contributor
  when: someone new is joining, or the development set-up is undocumented or no longer works
contextFiles: [contributing, readme, manifests, ci, docs]
contextSources:
  - Toolchain files, set-up scripts, container definitions and example settings
  - A few recent small changes that were merged
actions:
  - >-
    Derive the prerequisites from toolchain files and from what CI installs, including system libraries and
    services. Separate what a first change needs from what only deployment does. List early any access that a
    person must grant, since that wait is the longest.
  - >-
    Clone into a temporary folder and set it up with an empty home directory, or in a container. Your usual
    checkout hides missing steps behind caches, global tools and ignored files. Record every command and every
    error as it comes.
  - >-
    Get the program running with local or seeded data. For each required setting, give its purpose and a safe
    development value or where to request one, never a real credential.
  - >-
    Find the everyday commands and try them: running one test, rebuilding on change, attaching a debugger,
    regenerating code and resetting local data. Say which of them destroy anything.
  - >-
    Choose a small, typical commit from the history and turn it into a worked first change: which files, which
    test, and how to see the effect. Add the branch, commit and review rules that the repository states, and
    the few domain words needed to read that code.
  - >-
    Extend the existing contributor guide, else write `docs/onboarding.md` and link it from the README. Give
    one recommended route in order, with the folder to run each command in and what success looks like. Build
    troubleshooting only from errors you met, quoted so that they can be searched for.
  - >-
    Follow the finished guide in a second fresh clone, typing only what it says. State the operating system
    you used and the steps you could not try, and name contacts only if the repository does.
verification:
  checks: [format, lint, build, test]
  acceptanceCriteria: >-
    A reader with only the listed prerequisites can reach a passing test without an unstated step. Untried
    steps are marked, and the guide holds no secret, personal path or invented contact.
  makerChecker: true
  onWeakening: fail
stopCriteria:
  timeoutMinutes: 60
  requireHumanInputOn:
    - set-up needs an account, a private registry or a network that you cannot reach
    - a fresh clone cannot be built without changing the project
    - the only known way to get working data is to copy it from production
permissions:
  allowNetwork: true
