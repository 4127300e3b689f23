# What the tests of faults share, on top of ../support/common.bash, which must be loaded first.

teardown() { stop_everything; }

stop_everything() {
  common_teardown
  if findmnt -rn -t fuse.test-disk -o TARGET | grep -qFx "$HOME/disk"; then fusermount3 -uz "$HOME/disk"; fi
  rm -f "$BATS_TEST_TMPDIR/started"
}

# use_disk: puts m's local state and $REPO on two volumes in disk/, which is a plain directory until plug_disk.
use_disk() {
  mkdir -p disk/state disk/store control
  ln -s disk/state state-m
  REPO=$HOME/disk/store/store.git
  export STORE=$REPO
}

# plug_disk: mounts the test disk over disk/, with the same content. disk/main.cc describes the files in control/.
plug_disk() {
  background test-disk "$HOME/disk" "$HOME/control" "$HOME/disk"
  DISK_PROCESS=$!
  disown
  eventually test -e control/ready
}

# unplug_disk: ends the test disk, once nothing uses it, and has it write control/cuts.
unplug_disk() {
  fusermount3 -uz disk
  eventually has_ended "$DISK_PROCESS"
  test -e control/cuts/last/ledger
}

# restore DIRECTORY: makes disk/ a copy of it.
restore() {
  rm -rf disk
  cp -r "$1" disk
}

layout() { in_repo show gitkv:head.json | jq -r '.settings.layout // "branches"'; }

# branches_match_log: the records' branches are exactly those that the log gives, and no push is unfinished.
branches_match_log() {
  is "$(in_repo for-each-ref --format='%(refname:lstrip=2) %(objectname)' refs/heads | grep -E '^[^ ]{27} ' | sort)" \
    "$([[ $(layout) == packed ]] || fresh ls -l --json | jq -r '.uuid + " " + .commit' | sort)"
  is "$(in_repo rev-parse gitkv-applied)" "$(in_repo rev-parse gitkv)"
}

# contents: all that a new machine finds, as "KEY=VALUE " in order of key.
contents() { fresh export | jq -j '"\(.key)=\(.value) "'; }

# write_keys DIRECTORY COUNT, and has_keys COUNT to check that a new machine finds just those.
write_keys() { for ((key = 1; key <= $2; key++)); do printf %s "$key" >"$1/k$key"; done; }
has_keys() { is "$(fresh export | jq -r '.key + " " + .value' | sort)" "$(seq "$1" | sed 's/.*/k& &/' | sort)"; }

# complains TARGET WORDS: `status` of the mount or store, on machine m, exits 3 and says WORDS.
complains() {
  local said code=0
  said=$(on m -s "$1" status 2>&1) || code=$?
  has "$said" "$2" && is "$code" 3
}
is_healthy() { on m -s "$1" status; }
