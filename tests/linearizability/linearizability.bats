# Exact writes from several machines take effect one at a time, each between its start and its end.

load ../support/common
load ../relay/redis

# race: three machines, of which the last has $THIRD_STORE, if that is set. It prints its seed and its totals.
race() { node "$BATS_TEST_DIRNAME/race.js" "$STORE" "$STORE" "${THIRD_STORE:-$STORE}"; }

@test "over HTTP, with failed pushes and lost answers, in the branches layout" {
  serve_http
  fresh init --layout branches
  race >&3
  repo_is_sound
}

@test "over HTTP, with failed pushes and lost answers, in the packed layout" {
  serve_http
  fresh init --layout packed
  RACE_SEED=${RACE_SEED:-2} race >&3
  repo_is_sound
}

@test "in a local repository, where a kill cuts the push itself" {
  fresh init
  RACE_SEED=${RACE_SEED:-3} race >&3
  repo_is_sound
}

@test "through Redis" {
  fresh init --layout packed
  start_redis
  background env GITKV_STATE_DIR="$HOME/state-publisher" gitkv -s "$STORE" publisher >publisher.log 2>&1
  disown
  fresh config resend_after 1s
  GITKV_PUBLISH=redis RACE_SEED=${RACE_SEED:-4} race >&3
  repo_is_sound
}

@test "the checker rejects each kind of bad history, and takes its good twin" {
  node --test "$BATS_TEST_DIRNAME/checker_test.js"
}

@test "the race notices a machine whose writes go elsewhere" {
  fresh init
  gitkv init other.git
  THIRD_STORE=$HOME/other.git RACE_SEED=1 RACE_ROUNDS=5 run -1 race
  has "$output" 'not linearizable'
}
