# yaml-language-server: $schema=../../schema/workflow.schema.json
version: 1
description: One agent does the task, with no checks or review.
keywords: [explain, how does, what does, where, typo, fix a typo, comment, readme, docs, quick, prototype]
steps:
  work:
    agent: auto
    prompt: |
      Do the task, reading the code that it concerns first. If it is a question, answer it with file and line, and
      change nothing. If it is a change, make the smallest one that does all of it, in the manner of the code around it.

      No check or review follows, so run whichever of the project's checks bear on your change. Report what you did,
      what you ran and its result, and what you assumed or could not confirm.
