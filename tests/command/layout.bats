load ../support/common

record_refs() { in_repo for-each-ref --format='%(objectname) %(refname)' | grep -vE 'heads/(gitkv|main)' || true; }
fill() {
  on m init
  for n in {1..12}; do echo "{\"key\": \"k$n\", \"value\": $n, \"ttl\": \"$((n % 2 * 7))d\"}"; done | on m import -
}

@test "a store converts either way with its history, and its branches come back as they were" {
  fill
  on m put k1 new
  before=$(record_refs)
  on m config layout packed
  is "$(record_refs)" ""
  in_repo gc -q --prune=now
  is "$(fresh config layout) $(fresh get k1) $(fresh get k1 --at r2)" "packed new 1"
  fresh put packed-only x
  fresh rm packed-only
  is "$(record_refs)" ""
  on m config layout branches
  is "$(record_refs)" "$before"
  on m sync
  is "$(fresh ls | wc -l)" 12
  repo_is_sound
}

@test "a change by hand, in a commit of its own, survives both conversions" {
  fill
  printf 'by hand' | put_by_hand '"k1"'
  in_repo update-ref "$(branch_of k1)" "$(in_repo commit-tree -m edit "$(branch_of k1)^{tree}")"
  on m config layout packed
  is "$(record_refs)" ""
  in_repo gc -q --prune=now
  on m config layout branches
  is "$(in_repo show "$(branch_of k1):value.txt")" "by hand"
}

@test "a conversion that is cut short leaves readers working and writers queued, and can go on or back" {
  for layout in packed branches; do
    export REPO=$HOME/$layout.git STORE=$HOME/$layout.git
    fill
    before=$(record_refs | wc -l)
    # A push may have five refs, and only the first that deletes is taken.
    # shellcheck disable=SC2016
    hook 'refs=$(cat); test "$(echo "$refs" | wc -l)" -le 5 || exit 1; echo "$refs" | grep -qE " 0{40} " || exit 0; mkdir deleted'
    run -3 on m config layout packed
    has "$output" "stays frozen"
    (($(record_refs | wc -l) < before))
    on n sync
    is "$(on n ls | wc -l)" 12
    run -4 on n put queued x --timeout 1
    has "$output" "gitkv config layout"

    hook ""
    fresh config layout $layout
    on n sync
    is "$(fresh ls | wc -l) $(record_refs | wc -l)" "13 $([[ $layout == packed ]] && echo 0 || echo $((before + 1)))"
  done
}
