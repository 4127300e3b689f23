load ../support/common
load hostile

# fill [INIT_OPTION...]: a store with all that a branch can't tell, and a checkpoint before its last revisions.
fill() {
  on m init --history 90d "$@"
  cat >records.jsonl <<'END'
{"key": "dir", "kind": "directory", "mode": "750", "ttl": "9d"}
{"key": "dir/file", "value": "one", "mode": "640", "xattrs": {"user.colour": "blue"}, "expires": "2190-01-01"}
{"key": "link", "kind": "symlink", "value": "dir/file"}
{"key": {"id": 7}, "value": "seven"}
{"key": "gone", "value": "purged"}
END
  on m import records.jsonl
  on m rm gone
  on m purge gone
  on m put k first
  on m put k second
  on m export >before
}
is_as_before() { "$@" export | diff before -; }
spoil_tip() { move_log "$(commit_of "$(in_repo rev-parse gitkv)" head.json "$(blob <<<garbage)")"; }

@test "a sound store is left alone" {
  fill
  put_by_hand '"new"' <<<"by hand"
  refs=$(in_repo show-ref)
  is "$(on m repair)" "The log is sound"
  is "$(fresh repair --dry-run --json)" '{"faults":[],"joined":false}'
  is "$(in_repo show-ref)" "$refs"
}

@test "a spoilt log is rebuilt whole, after a dry run that changes nothing" {
  serve_http
  fill
  last=$(revision)
  spoil_tip
  refs=$(in_repo show-ref) spoilt=$(in_repo rev-parse gitkv)
  run -1 fresh repair --dry-run
  has "$output" "Found: the log's head is damaged"
  has "$output" "Would rebuild the log"
  is "$(in_repo show-ref)" "$refs"

  fresh repair --json >report
  is "$(jq -c '.log | [.records, .from_branches, .removed, .last_read, .keeps_past]' report)" "[4,0,0,$last,true]"
  is "$(in_repo rev-parse "$(jq -r .log.kept_as report)")" "$spoilt"
  is_as_before fresh
  is_as_before on m
  is "$(fresh config history) $(fresh get k --at r$((last - 1))) $(fresh get k --at "$(date +%s)")" "90d first second"
  is "$(fresh log k | wc -l) $(fresh repair)" "2 The log is sound"
  repo_is_sound

  # The old log holds old values, so it can't outlast an erasure.
  on m purge k
  is "$(in_repo for-each-ref 'refs/heads/gitkv-damaged-*')" ""
}

@test "other machines go on with their unsent writes, even one that had read more than is left" {
  fill
  early=$(in_repo rev-parse gitkv)
  on behind sync
  on behind put behind queued --no-wait
  on ahead put k third
  on ahead put added later
  on ahead rm link
  on ahead put ahead queued --no-wait
  move_log "$early"
  spoil_tip
  refuses "gitkv repair" on ahead ls

  run -0 fresh repair
  has "$output" "From their branches: 2 records"
  has "$output" "Removed, for having no branch: 1 record"
  on ahead sync
  on behind sync
  is "$(on m export | jq -r '.value // empty' | paste -sd ' ')" "later queued queued one third seven"
  is "$(on m conflicts)" ""
}

@test "a missing log comes back whole from a machine that knew it, and from the branches alone otherwise" {
  fill
  on n sync
  delete_branches gitkv
  refuses "gitkv repair" fresh ls
  fresh repair
  is_as_before fresh

  delete_branches gitkv gitkv-applied gitkv-keep
  in_repo for-each-ref --format='delete %(refname)' 'refs/heads/gitkv-damaged-*' | in_repo update-ref --stdin
  in_repo gc -q --prune=now
  cp -r "$REPO" bare.git
  refuses "gitkv repair" on n ls
  on n repair
  is_as_before fresh
  is_as_before on m
  repo_is_sound

  export STORE=$HOME/bare.git
  has "$(fresh repair)" "Lost: the settings"
  is "$(fresh export | jq -c '[.value, .expires]' | paste -sd '')" '["one","2190-01-01"]["second",null]["dir/file",null]["seven",null]'
}

@test "a machine joins a log that was started anew only when told to, and keeps its writes" {
  fill
  on m put mine queued --no-wait
  delete_branches gitkv gitkv-applied gitkv-keep
  fresh repair
  refuses "another store" on m ls
  refuses --join on m repair
  has "$(on m repair --join)" Joined
  is "$(fresh get mine) $(on m get k)" "queued second"
}

@test "a rewound log is carried on past all that it had reached" {
  fill --layout packed
  in_repo update-ref refs/heads/gitkv gitkv~
  refuses rewound on m ls
  has "$(fresh repair)" "the log ends at revision"
  is_as_before on m

  cp -r "$REPO" backup.git
  on m put k "after the backup"
  on n sync
  rm -rf "$REPO" && mv backup.git "$REPO"
  has "$(on m repair)" "but this machine has it"
  is "$(on n get k)" "after the backup"
}

@test "a lost value or shard costs only what was in it" {
  fill
  lose_objects "$(branch_of k):value.txt" "$(in_repo show gitkv:head.json | jq -r '.runs[0].commit'):latest/0.tsv"
  both_ways refuses "gitkv repair" fresh ls
  run -0 fresh repair
  has "$output" "the value of k in revision"
  has "$output" "Lost: reading the store as of an earlier time"
  is "$(fresh export | jq -r .value | paste -sd ' ')" "one first dir/file seven"
  on m put k third
  is "$(fresh get k) $(fresh repair)" "third The log is sound"
}

@test "a revision whose file is lost doesn't hide those before it" {
  fill --layout packed
  on m put lost x
  on m put later y
  lose_objects gitkv~:changes.tsv
  fresh repair
  fresh rm later
  is_as_before fresh
  is "$(fresh log k | wc -l)" 2
}

@test "a log whose tip is lost is rebuilt by a machine that had read it" {
  fill
  lose_objects gitkv
  refuses "gitkv repair" fresh ls
  refuses "git update-ref -d" on m repair
  delete_branches gitkv gitkv-applied
  on m repair
  is_as_before fresh
}

@test "a lost digest, which only a writer would miss, is found" {
  fill
  for number in {3..8}; do on m put k "$number"; done
  lose_objects "$(in_repo show gitkv:head.json | jq -r .digest.blob)"
  on m repair --json >report
  is "$(jq -c '.log | [.records, .keeps_past]' report)" "[4,true]"
}

@test "a packed store is salvaged from what is left of its log, or refused" {
  fill --layout packed
  { record '"kept"' file x && echo garbage; } | add_entries
  fresh repair
  fresh rm kept
  is_as_before fresh
  is "$(fresh config layout)" packed
  on m sync

  delete_branches gitkv gitkv-applied
  refs=$(in_repo show-ref)
  refuses "as none does in the packed layout" fresh repair
  is "$(in_repo show-ref)" "$refs"
  on m repair
  is_as_before fresh
}

@test "a sealed store is rebuilt without its password" {
  export GITKV_PASSWORD=secret
  fill --encrypt
  early=$(in_repo rev-parse gitkv)
  on m put late/name late
  on m put unsent x --no-wait
  move_log "$early"
  spoil_tip
  GITKV_PASSWORD='' fresh repair
  on m sync
  fresh export >after
  is "$(diff before after | sed -n 's/^[<>] //p' | jq -j '.key, .value')" late/namelateunsentx

  delete_branches gitkv gitkv-applied
  GITKV_PASSWORD='' fresh repair
  is "$(fresh get late/name)" late
}

@test "a repair puts back the store's keys, and approves no plaintext" {
  on m init
  on m put public before
  export GITKV_PASSWORD=secret
  on m passwd
  on m put k hidden
  put_by_hand '"planted"' <<<plain
  add_revision "$(next_head 'del(.keys) | .features = []')"
  refuses "gitkv repair" on m ls
  has "$(GITKV_PASSWORD='' fresh repair)" "lacks the store's keys"
  is "$(on m get k) $(on m get public)" "hidden before"
  refuses "ciphertext is due" on m get planted
}

@test "a repository that is out of reach, or refuses, is not taken for a damaged one" {
  serve_http
  fill
  refs=$(in_repo show-ref)
  touch host/corrupt
  refuses "broken pack" on m repair
  rm host/corrupt
  is "$(in_repo show-ref)" "$refs"
  spoil_tip
  hook "echo not today; exit 1"
  refuses "not today" on m repair
}
