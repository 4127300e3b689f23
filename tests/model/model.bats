load ../support/common
load ../support/github
load ../relay/redis

# The drivers' first lines list the variables that set the seed and the length of a run. With --no-tempdir-cleanup,
# bats keeps the file `journal`, which has every step.

setup() {
  common_setup
  git init -q --bare -b main "$REPO"
  # libfaketime moves git's clock but not its files' times, so its own gc would take the objects of a push that is
  # under way for old garbage.
  git config --global gc.pruneExpire never
}

# drive DRIVER...: shows its seed and its totals even when it passes.
drive() { "$@" >&3; }

# equip_keeper: see keeper.h.
equip_keeper() {
  start_redis
  start_github
  github_api POST /user/repos '{"name": "store", "private": true}' >/dev/null
  rm -r "$REPO"
  ln -s "$(github_path ann/store)" "$REPO"
  export GITHUB_DOUBLE
}

@test "random operations on two machines, with restarts, outages, passing days and upkeep, match a plain directory and its past" {
  equip_keeper
  drive model-test plain
  repo_is_sound
}

@test "random operations on encrypted files do too, while the password changes" {
  equip_keeper
  MODEL_OPERATIONS=${MODEL_OPERATIONS:-400} MODEL_PHASE_OPERATIONS=${MODEL_PHASE_OPERATIONS:-60} drive model-test encrypted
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
