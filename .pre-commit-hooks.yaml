# Each hook comes three ways: built by pip as a wheel, built by cargo, or already on PATH.
# They always run, because a commit that only deletes a file can break a build too.
- &check
  id: render-check
  name: render check
  description: Fails on what staged changes add to the faults of the builds that they affect.
  entry: render check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
- &verify
  <<: *check
  id: render-verify
  name: render verify
  description: Fails if the committed output of a site is stale.
  entry: render --all --verify --staged
- {<<: *check, id: render-check-src, language: rust}
- {<<: *verify, id: render-verify-src, language: rust}
- {<<: *check, id: render-check-system, language: system}
- {<<: *verify, id: render-verify-system, language: system}
