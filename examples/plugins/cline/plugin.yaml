# Copy this folder to .loopgen/plugins/cline, then run `loopgen apply --adapters cline`.
version: 1
description: "Cline: an always-on rule, and a workflow for each loop"
outputs:
  - path: .clinerules/loopgen.md
    template: rule.md.j2
  - path: .clinerules/workflows/{{ this.id }}.md
    template: workflow.md.j2
    eachLoop: true
