# yaml-language-server: $schema=../../schema/workflow.schema.json
version: 1
description: Review a change without touching it, and fail on a blocking finding.
keywords: [review, look over, feedback, critique, second opinion, proofread]
steps:
  review:
    agent: auto
    access: read
    prompt: |
      Review what the task names. If it names nothing, review this branch against the point where it left the default
      branch, or the last commit if there is no difference. Begin by saying exactly what you reviewed; if you cannot
      run git and were given no diff, say so and review the named files as they stand.

      Work out what the change is for, then read each changed file around the diff, and the callers of whatever changed
      its behaviour. Ask, in this order: Does it do what it claims? Is it right for empty, large, malformed and
      concurrent input, and when a call fails halfway? Does it break a caller or stored data, or trust input that it
      should not? Would the tests fail if the code were wrong? Does it rebuild something that the project already has?

      Report a finding only once you have traced it: give file and line, the input or state that triggers it, what
      goes wrong, and the smallest fix. Put the worst first, and mark each as blocking or optional. Taste, and anything
      a formatter or linter decides, is not a finding. Having none is a fine result.

      Request changes only for a blocking finding. Otherwise approve, and say what you could not check.
    next: { approve: done, changes-requested: fail }
