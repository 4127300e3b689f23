# A power cut at each point of a job that rewrites a store. It loses nothing else, what it acknowledged holds, and
# running it again finishes it.

load ../move/move
load faults
load sweep
load cuts

setup() {
  common_setup
  use_disk
  : >control/ledger
  on m init
  on m put kept older
  on m put kept newer
}

in_objects() { in_repo cat-file -e "$(printf %s "$1" | git hash-object --stdin)"; }

# is_whole CONTENTS: also that the machine which lost power agrees, and can write.
is_whole() {
  is "$(contents)" "$1"
  on m sync
  is "$(on m export)" "$(fresh export)"
  on m put after x
  branches_match_log
  is "$(find "$REPO" -name '*.lock')" ""
  repo_is_sound
}

@test "gc" {
  is_collected() {
    cut_at "$1"
    repo_is_sound
    if was_done gc; then is "$(in_repo tag)$(fresh log kept | wc -l)" 1; fi
    on m gc
    is "$(in_repo tag)$(fresh log kept | wc -l)" 1
    is "$(in_repo rev-list --all --objects | grep -c "$(printf expired | git hash-object --stdin)")" 0
    is_whole 'kept=newer '
  }
  on m import - <<<'{"key": "session", "value": "expired", "expires": "2020-01-01"}'
  on m config history off
  record step gc sent on m gc
  holds control/ledger 'sent gc'
  sweep_cuts 2 is_collected
}

@test "purge" {
  is_purged() {
    cut_at "$1"
    repo_is_sound
    was_done purge || on m purge leaked
    run -1 in_objects hunter2
    run -1 grep -r hunter2 disk/state
    is "$(fresh get kept --at r2)" older
    is_whole 'kept=newer leaked=changed '
  }
  on m put leaked hunter2
  on m put leaked changed
  grep -rq hunter2 disk/state
  record step purge sent on m purge leaked
  holds control/ledger 'sent purge'
  sweep_cuts 2 is_purged
  is_purged last
}

@test "the first password, and encrypting a file" {
  encrypt() {
    step passwd sent on m passwd
    step encrypt sent on m set kept encrypt=on
  }
  is_encrypted() {
    cut_at "$1"
    repo_is_sound
    was_done passwd || on m passwd
    was_done encrypt || { on m set kept encrypt=on && on m sync; }
    run -1 in_objects older
    run -1 in_objects newer
    is_whole 'kept=newer '
  }
  export GITKV_PASSWORD=first GITKV_NEW_PASSWORD=first
  record encrypt
  holds control/ledger $'sent passwd\nsent encrypt'
  sweep_cuts 1 is_encrypted
}

@test "passwd --rekey" {
  one_password_opens_all() {
    cut_at "$1"
    repo_is_sound
    if was_done rekey || fresh get pin; then
      was_done rekey || on m passwd --rekey
    else
      GITKV_PASSWORD=first on m passwd --rekey
    fi
    GITKV_PASSWORD=first run -3 fresh get pin
    is_whole 'kept=newer pin=1234 '
  }
  export GITKV_PASSWORD=first
  on m passwd
  on m put pin 1234
  GITKV_NEW_PASSWORD=second record step rekey sent on m passwd --rekey
  holds control/ledger 'sent rekey'
  export GITKV_PASSWORD=second GITKV_NEW_PASSWORD=second
  sweep_cuts 1 one_password_opens_all
}

@test "a change of layout, each way" {
  there_and_back() {
    step packed sent on m config layout packed
    step branches sent on m config layout branches
  }
  has_a_layout() {
    cut_at "$1"
    repo_is_sound
    is "$(contents)" 'kept=newer session=x '
    if in_repo show gitkv:head.json | jq -e .frozen; then
      run ! was_done branches
      complains "$STORE" 'gitkv config layout'
      on m config layout branches
    fi
    if was_done branches; then is "$(layout)" branches; fi
    is_whole 'kept=newer session=x '
    is "$(in_repo tag | wc -l)" "$(layout | grep -c branches)"
  }
  on m put session x --ttl 7d
  record there_and_back
  holds control/ledger $'sent packed\nsent branches'
  sweep_cuts 2 has_a_layout
}

@test "a local rotation, and a copy" {
  rotate_and_copy() {
    step rotate sent on m rotate
    step copy sent on m copy disk/backup/copy.git
  }
  both_are_whole() {
    cut_at "$1"
    repo_is_sound
    was_done copy || on m copy disk/backup/copy.git
    is "$(git -C disk/backup/copy.git show-ref)" "$(in_repo show-ref)"
    REPO=disk/backup/copy.git repo_is_sound
    is "$(fresh get kept --at r2)" older
    is_whole 'kept=newer '
  }
  mkdir disk/backup
  record rotate_and_copy
  holds control/ledger $'sent rotate\nsent copy'
  sweep_cuts 2 both_are_whole
  both_are_whole last
}

@test "a rotation on GitHub, at the machine that runs it" {
  rm state-m
  ln -s disk/state state-r
  goes_on() {
    rm -rf control gate github state-n disk
    mkdir -p control disk/state
    serve_github
    on n init
    on n put kept newer
    plug_disk
    if held "^$1 " rotate --delete-old; then kill_held; else wait "$HELD"; fi
    unplug_disk
    restore control/cuts/last/disk
    STORE=gh:ann/store as_admin on r rotate --delete-old
    is "$(contents)" 'kept=newer '
    is "$(in_repo tag)" ''
    on n sync
    branches_match_log
    repo_is_sound
  }
  # The last of these are past its end.
  mapfile -t steps < <(seq 2 18)
  FAULT_SEED=${FAULT_SEED:-6} sweep 1 goes_on "${steps[@]}"
}
