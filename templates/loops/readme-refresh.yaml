# yaml-language-server: $schema=../../schema/template.schema.json
title: README refresh
category: knowledge
roles: [developer, product, solutions]
goal: Make the README true of the current code, so that a new user gets a first result by following it.
expectedOutcome: >-
  The README's instructions have been run as written, and its stale claims are corrected or removed.
trigger:
  type: docs_drift
  when: the README is out of date, or installation, usage or configuration has changed
  cadence: monthly
contextFiles: [readme, manifests, docs, changelog]
contextSources:
  - The program's help output and configuration defaults
  - The commits since the README last had a real update
actions:
  - >-
    Check whether the README is generated, or included in a package page or documentation site, and edit its
    source if so. Read the changes to commands, options and manifests since its last real update to see where
    it has probably drifted.
  - >-
    Follow the install and quick start text literally in an empty temporary folder, keeping installs local to
    it. Note each failure and each step that you knew to take but the text never gave. Do not run examples
    that deploy, publish or cost money.
  - >-
    Check every other claim against its source: supported versions against the manifest, flags against the
    help output, variables and defaults against the code that reads them. If the README installs the published
    release, mark features that exist only on this branch.
  - >-
    Correct what is wrong and delete what is gone, keeping the authors' voice, credits and licence text. The
    first screen should say what the project is, how to install it and one example that works. Link to
    reference pages instead of copying tables that will drift.
  - >-
    Make each code block work when pasted, with its imports and without prompt characters, and take sample
    output from a real run. Add no badge, benchmark or feature claim that the repository cannot back up.
  - >-
    Check relative links, images and anchors with their exact case, and search for links to a heading before
    renaming it. Run the final quick start once more from an empty folder.
  - >-
    Hand over each corrected claim with its source, the examples you could not run, and any translated READMEs
    that are now behind.
verification:
  checks: [format, lint, test]
  acceptanceCriteria: >-
    The quick start was run as it now reads, and each changed claim matches the code. Text that was already
    right is left alone, and no code was changed to fit the README.
  makerChecker: true
  onWeakening: fail
stopCriteria:
  requireHumanInputOn:
    - the README promises behaviour that the code lacks, and it may be the code that is wrong
    - a statement about licensing, support, security reporting or project status looks outdated
permissions:
  allowNetwork: true
