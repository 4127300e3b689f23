# What is pushed and stored for a small change to a large value.

load ../support/common

# Random text, so that compression can't stand in for a delta.
new_value() { head -c 150000 /dev/urandom | base64 >value; }
change() { sed -i "$(($1 * 37 % 2000 + 1))i line $1" value && on m put large <value; }
last_push() { awk '$1 == "push" { bytes = $2 } END { print bytes }' host/requests; }
stored() { cat "$REPO"/objects/pack/*.pack | wc -c; }

@test "a small edit or append to a large value is pushed as a delta" {
  serve_http
  on m init
  new_value
  on m put large <value
  (($(last_push) > 150000))
  change 1
  (($(last_push) < 5000))
  mount_on m
  echo appended | tee -a value >>m/large
  on m sync
  (($(last_push) < 5000))
  fresh get large | cmp - value
  repo_is_sound
}

@test "a machine that lacks the version before pushes the whole value" {
  serve_http
  on m init
  new_value
  on m put large <value
  echo more >>value
  fresh put large <value
  (($(last_push) > 150000))
  fresh get large | cmp - value
}

@test "a local store keeps the versions as deltas once it has tidied, and each reads back" {
  on m init
  new_value
  cp value first
  on m put large <value
  revision=$(on m stat large --json | jq .revision)
  for number in {1..23}; do change "$number"; done
  (($(stored) < 6 * 160000))
  fresh get large | cmp - value
  fresh get large --at "r$revision" | cmp - first
  repo_is_sound
}
