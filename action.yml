# This has not been tried on GitHub. The tests run its script on a repository of their own.
name: render
description: Checks a GitOps repository, and writes what a pull request changes to the job's summary.

inputs:
  paths:
    description: The directories to review, one on each line.
    default: .
  rev:
    description: What to compare with. It must have been fetched. The default is the merge base of a pull request.
    default: ""
  only-new:
    description: Fail only on findings that are new since that revision.
    default: "true"
  enable-helm:
    description: Render HelmReleases and Helm sources.
    default: "false"

runs:
  using: composite
  steps:
  - name: Install render, unless it is on PATH
    shell: bash
    run: command -v render || cargo install --locked --path "$GITHUB_ACTION_PATH"
  - name: Review
    shell: bash
    # Inputs reach the script as variables, so that none can become a command.
    env:
      REVIEW_PATHS: ${{ inputs.paths }}
      REVIEW_REV: ${{ inputs.rev }}
      REVIEW_ONLY_NEW: ${{ inputs.only-new }}
      REVIEW_ENABLE_HELM: ${{ inputs.enable-helm }}
    run: '"$GITHUB_ACTION_PATH/scripts/review-pull-request"'
