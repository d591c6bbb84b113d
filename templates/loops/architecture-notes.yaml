# yaml-language-server: $schema=../../schema/template.schema.json
title: Architecture notes
category: knowledge
roles: [developer, solutions]
goal: Describe how the system is really put together, so that a reader can tell where a change belongs.
expectedOutcome: >-
  A short architecture page maps the parts, traces a main flow and states the rules that hold between them.
trigger:
  type: architecture_change
  when: the system's structure is undocumented, or modules, services or data flows have changed
contextFiles: [readme, docs, decisions, manifests, migrations]
contextSources:
  - Entry points and the code that wires components together
  - Deployment and infrastructure definitions
actions:
  - >-
    Start from what runs: list the processes, data stores, queues and outside services from the entry points
    and deployment files. Folder names and old diagrams show what someone intended, so confirm each part in
    the code.
  - >-
    Trace one central request or job from input to stored result, reading every hop. Note where it is
    authorised, where transactions begin and end, where it crosses a process or thread, and what happens when
    that crossing fails.
  - >-
    Work out which modules depend on which from the imports and the build graph. Then look for coupling that
    imports miss: shared tables, events and files that always change together. Name the one writer of each
    kind of data, or say that there are several.
  - >-
    State the rules that a newcomer could break unawares, often absences such as a core that does no I/O.
    Search for a counterexample to each, and record the exceptions and whether any tool enforces the rule.
  - >-
    Update the existing architecture page, else write `docs/architecture.md`: the overall picture, a few
    sentences per part, the traced flow and the rules. Name files and types that can be searched for, without
    line numbers. Leave out whatever an ordinary commit would make false.
  - >-
    Draw at most one or two diagrams, as text such as Mermaid, using the code's own names and saying what an
    arrow means. Give a reason for a design only where a decision record, comment or commit states it.
  - >-
    Take two recent feature commits and see whether the page would have sent their author to the right
    modules; fix it where it would not. Put your criticisms and redesign ideas in the hand-over, and keep the
    page to what exists.
verification:
  checks: [format, lint, test]
  acceptanceCriteria: >-
    Every named path and type exists, each arrow matches a real call or data flow, and each stated rule holds
    or lists its exceptions. No rationale is invented.
  makerChecker: true
  onWeakening: fail
stopCriteria:
  requireHumanInputOn:
    - two implementations of the same part coexist and nothing shows which is meant to stay
    - a main flow depends on a system whose code and contract you cannot see
    - the page would expose internal hosts or a security weakness in a public repository
