# Three readers examine the repository side by side, and a fourth ranks what they found.
#   deskmoot workflow run audit.yaml --input area=src/billing
name: audit
description: A ranked list of faults, saved as audit.md

inputs:
  area: { description: What to examine, default: the whole repository }

stages:
  - name: security
    agent: claude
    title: In ${{ inputs.area }}, find where untrusted input reaches a command, query, path or page.
    priority: 1

  - name: failures
    agent: codex
    title: In ${{ inputs.area }}, find errors that are swallowed and writes that can be left half done.

  - name: tests
    agent: codex
    title: In ${{ inputs.area }}, find behaviour that could break without any test failing.

  - name: rank
    agent: claude
    title: |
      Check each finding against the code. Drop those that do not hold, and merge repeats.
      Answer with a Markdown list, gravest first, giving each finding's file, line and remedy.
    from: [security, failures, tests]

  - name: save
    run: cat > audit.md
    from: rank
