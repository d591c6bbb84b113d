# yaml-language-server: $schema=../../schema/workflow.schema.json
version: 1
description: Map the attack surface, find vulnerabilities, then try to refute each one.
keywords:
  [security, security review, review the security, audit, vulnerability, vulnerable, exploit, injection, xss, csrf,
   ssrf, owasp, threat, attack, cve]
steps:
  map:
    agent: auto
    access: read
    prompt: |
      Map what an attacker can reach in the code that the task names, or else in the whole project. Do not hunt for
      vulnerabilities yet. Work from the source alone, and contact no system.

      With file and line, list:

      - Assets: the data and the powers that are worth taking.
      - Entry points: routes, message handlers, parsed files, arguments and CI triggers, and who can reach each.
      - Controls: where identity, permission and input are checked, and what the framework does by default.
      - Dangerous calls: queries, shells, templates, file paths, deserializers, outgoing requests and cryptography.

      End with the paths from an entry point to an asset that most deserve a close look, the most exposed first.
  audit:
    agent: auto
    access: read
    reads: [map]
    prompt: |
      Follow each path of the map through the code, from the attacker's input to its effect. Work from the source
      alone, and contact no system.

      Look hardest for what scanners miss: a handler that checks who you are but not whose object it is, one route
      without the guard that its siblings have, a check made before decoding or normalising, a gap between check and
      use, and an error path that fails open. Then look at injection, path traversal, forged requests, unsafe
      deserializing, misused cryptography, and secrets in code or logs. Give a secret's place, never its value.

      For each finding give who can attack and from where, each step of the path with file and line, and what they gain.
      Do not claim a flaw in a dependency from memory; name the version and say that it needs looking up. End with the
      paths that you found sound and those that you did not get to.
  verify:
    agent: auto
    access: read
    reads: [map, audit]
    prompt: |
      Try to refute each finding of the audit. Read the code again yourself, and look for what it missed: middleware,
      a validator, escaping by the framework, a type that rules the input out, code that never ships, or an attacker
      who would already need the power that they gain. Work from the source alone, and contact no system.

      Then write the final report, which must stand by itself:

      - Summary: what was examined, and the worst that an attacker can do.
      - Confirmed, worst first: severity and its reason, file and line, the path, the smallest fix, and a test for it.
      - Unsettled: what each depends on that the source does not show.
      - Refuted: a line each, with the control that stops it.
      - Not examined.

      Give a secret's place, never its value. If nothing is confirmed, say so without calling the code secure.
