# Plans a change, writes it, tests it and has it reviewed. It ends by naming the branch.
#   deskmoot workflow run feature.yaml --input goal="Add a --quiet flag" --label quiet-flag
name: feature
description: From a goal to a tested and reviewed branch

inputs:
  goal: { description: What to build }
  check: { description: The script in package.json that must pass, default: test }

stages:
  - name: plan
    agent: claude
    title: |
      Plan this change as a short list of steps. Name the files, and the tests that will prove it.
      ${{ inputs.goal }}

  - name: implement
    agent: codex
    type: code
    title: |
      ${{ inputs.goal }}
      Follow the plan, and write its tests too.
    from: plan
    timeout: 45m

  - name: test
    run: npm run "$INPUT_CHECK"
    from: implement

  - name: review
    agent: claude
    type: review
    title: |
      Review the change against its goal and its plan.
      ${{ inputs.goal }}
    from: [plan, implement, test]
