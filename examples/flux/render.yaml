# The example is not at the top of its repository. Yours needs no such file.
sources:
  GitRepository/flux-system: .
