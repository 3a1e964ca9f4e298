# The example is not at the top of its repository. Yours needs no such file if a git remote has this URL.
sources:
  https://git.example.org/shop.git: .
