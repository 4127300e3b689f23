load ../support/common

# The drivers' first lines list the variables that set the seed and the length of a run. With --no-tempdir-cleanup,
# bats keeps the file `journal`, which has every step.

setup() {
  common_setup
  git init -q --bare -b main "$REPO"
  # libfaketime moves git's clock but not its files' times, so its own gc would take the objects of a push that is
  # under way for old garbage.
  in_repo config gc.pruneExpire never
}

# drive DRIVER...: shows its seed and its totals even when it passes.
drive() { "$@" >&3; }

@test "random operations on two machines, with restarts, outages and passing days, match a plain directory and its past" {
  drive model-test
  repo_is_sound
}

@test "kill -9 under load loses nothing that was acknowledged, over HTTP" {
  drive crash-test http
  repo_is_sound
}

@test "kill -9 under load loses nothing that was acknowledged, in a local repository" {
  drive crash-test local
  repo_is_sound
}
