# Drafts release notes from the Git log, and tags the release once you have approved them.
#   deskmoot workflow run release-notes.yaml --input since=v1.3.0 --input tag=v1.4.0
#   deskmoot resume release-notes
name: release-notes
description: An annotated tag whose notes a person has approved

inputs:
  since: { description: The last release's tag }
  tag: { description: The new tag }

stages:
  - name: log
    run: git log --no-merges --format='- %s%n%b' --end-of-options "$INPUT_SINCE..HEAD"

  - name: draft
    agent: claude
    title: |
      Write the release notes of ${{ inputs.tag }} from these commits, for people who use the project.
      Put what breaks first, and leave out what users cannot notice. Answer with the notes alone.
    from: log
    retry: 1

  - name: tag
    run: git tag --annotate --cleanup=whitespace --file=- --end-of-options "$INPUT_TAG"
    from: draft
    approve: true
