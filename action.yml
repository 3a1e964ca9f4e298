# This has not been tried on GitHub. The tests run its script on a repository of their own.
name: render
description: Checks a GitOps repository, and writes what a pull request changes and breaks to the job's summary.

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
  fetch:
    description: Download charts and other sources first, and keep them in the workflow's cache.
    default: "true"
  enable-helm:
    description: As --enable-helm, with true or false. By default, the charts that are at hand are rendered.
    default: ""

runs:
  using: composite
  steps:
  - name: Install render, unless it is on PATH
    shell: bash
    run: '"$GITHUB_ACTION_PATH/scripts/install-for-action"'
  - name: Keep the downloads
    if: inputs.fetch == 'true'
    uses: actions/cache@v5
    with:
      path: ${{ runner.temp }}/render-cache/render
      key: render-${{ runner.os }}-${{ hashFiles('**/*.yaml', '**/*.yml') }}
      restore-keys: render-${{ runner.os }}-
  - name: Review
    shell: bash
    # Inputs reach the script as variables, so that none can become a command.
    env:
      REVIEW_PATHS: ${{ inputs.paths }}
      REVIEW_REV: ${{ inputs.rev }}
      REVIEW_ONLY_NEW: ${{ inputs.only-new }}
      REVIEW_FETCH: ${{ inputs.fetch }}
      REVIEW_ENABLE_HELM: ${{ inputs.enable-helm }}
      XDG_CACHE_HOME: ${{ runner.temp }}/render-cache
    run: '"$GITHUB_ACTION_PATH/scripts/review-pull-request"'
