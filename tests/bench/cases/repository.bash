# A store of 100,000 keys against plain git, both with a bare repository on this disk.

keys=$(scaled 100000 20) batch=$(scaled 1000 2)
size="$(grouped "$keys") keys"

import_keys() { bench-load items flat "$keys" 1024 jsonl | on m import -; }
commit_and_push() { git -C plain add "$1" && git -C plain commit -q -m change && git -C plain push -q origin main; }
write_and_push() { bench-load plain flat "$keys" 1024 create && commit_and_push .; }
mount_and_list() { mount_on n prefetch=0 && ls -l n/.keys/items >listing; }
# A clone by path would only link to the files, which no other machine can.
clone_and_list() { git clone -q "file://$HOME/plain.git" clone && ls -l clone; }

new_git plain
timed git-import write_and_push
for _ in $(rounds 3); do
  rm -rf packed.git state-m
  new_store packed --layout packed
  timed import import_keys
done
versus "\`import\` $size, packed" s import "write, add, commit, push" git-import 5

git -C plain repack -adq
for round in $(rounds); do
  echo "$round" >plain/item-0.txt
  timed git-put commit_and_push item-0.txt
  timed put on m put items/item-0.txt "$round"
done
versus "\`put\` among $size, packed" s put "add, commit, push" git-put 15

for _ in $(rounds 2); do
  timed git-list clone_and_list
  timed list mount_and_list
  is "$(grep -c item- listing)" "$keys"
  sample memory "$(peak_memory "$(daemon_of n)")"
  unmount n
  rm -rf clone state-n
done
versus "A new machine to \`ls -l\` of $size" s list "\`git clone; ls -l\`" git-list 5
figure "That mount's peak memory" B memory 100e6
rm -rf plain{,.git} packed.git state-m

# Plain git moves records' branches in a copy of the store, from a clone that has every object already.
new_store branches --layout branches
timed import-branches import_keys
in_repo pack-refs --all
git clone -q --mirror "$REPO" theirs.git
git clone -q --bare theirs.git ours.git
# pushes_for COUNT MESSAGE: refspecs that move that many records to a new commit.
pushes_for() {
  local commit
  commit=$(git -C ours.git commit-tree -m "$2" 'main^{tree}')
  git -C ours.git for-each-ref --count "$1" --format "+$commit:%(refname)" "refs/heads/$(printf '?%.0s' {1..27})"
}
for round in $(rounds 3); do
  mapfile -t refspecs < <(pushes_for 1 "one, round $round")
  timed git-one git -C ours.git push -q origin "${refspecs[@]}"
  timed one on m put items/item-0.txt "$round"
  bench-load items flat "$batch" $((1024 + round)) jsonl | jq -sc '{put: .}' >txn.json
  timed many on m txn <txn.json
done
mapfile -t refspecs < <(pushes_for "$batch" many)
timed git-many git -C ours.git push -q --atomic origin "${refspecs[@]}"
figure "\`import\` $size, branches" s import-branches
versus "\`put\` among $size, branches" s one "\`git push\` of one ref" git-one 1.5
versus "\`txn\` of $(grouped "$batch") among $size, branches" s many "\`git push\` of as many refs" git-many 50
