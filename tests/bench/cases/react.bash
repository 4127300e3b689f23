# A blog under a running reactor: how soon it is consistent after a load and after a rename, and at ten times the size.

cat >rules.json <<'END'
{"collections": {
  "posts/": {
    "references": {
      "author": {"to": "people/", "embed": ["name"], "reverse": {"field": "posts", "embed": ["title"]}},
      "tags[]": {"to": "tags/", "embed": ["name"]}},
    "generated": {"slug": ".title | ascii_downcase | gsub(\" \"; \"-\")"}},
  "comments/": {
    "references": {
      "author": {"to": "people/", "embed": ["name"]},
      "post": {"to": "posts/", "embed": ["title"], "reverse": {"field": "comments", "embed": ["text"]}}}}}}
END

# blog PEOPLE: as many tags, ten times the posts and a hundred times the comments. Every post has the tag 0.
blog() {
  jq -nc --argjson n "$1" 'def to($id): {_id: "\($id)"};
    (range($n) | {key: "people/\(.)", value: {name: "Person \(.)"}}),
    (range(10 * $n) as $post | {key: "posts/\($post)", value: {title: "Post number \($post)", author: to($post % $n),
      tags: [to(0), to(1 + ($post + range(9)) % ($n - 1))]}}),
    (range(100 * $n) | {key: "comments/\(.)", value: {text: "Comment \(.)", author: to(. % $n), post: to(. / 10 | floor)}}),
    (range($n - 1; -1; -1) | {key: "tags/\(.)", value: {name: "Tag \(.)"}})'
}

# await_tag: reads the reactor's reports, until it is consistent with the last write of the tag 0, which ends the load.
await_tag() {
  written=$(on m stat tags/0 --json | jq .revision)
  until [[ $report =~ \"revision\":([0-9]+) ]] && ((BASH_REMATCH[1] >= written)); do read -rt 600 -u "$reports" report; done
}

# measure SIZE PEOPLE
measure() {
  rm -rf blog.git state-[mr] reports
  new_store blog --layout packed
  blog "$2" >blog.jsonl
  mkfifo reports
  exec {reports}<>reports
  GITKV_STATE_DIR=$HOME/state-r GITKV_STORE=$STORE background gitkv react rules.json --json >reports 2>/dev/null
  local reactor=$! round
  read -rt 600 -u "$reports" report

  on m import blog.jsonl >/dev/null
  timed "load-$1" await_tag
  is "$(on m get posts/1 | jq -c '[.slug, .author.name, .tags[0].name, (.comments | length)]')" \
    '["post-number-1","Person 1","Tag 0",10]'
  for round in $(rounds 3); do
    on m put tags/0 "{\"name\": \"Renamed $round\"}"
    timed "reported-$1" await_tag
    sample "rename-$1" "$(jq '.milliseconds / 1000' <<<"$report")"
    is "$(jq .written <<<"$report")" $((10 * $2))
    sample "pushes-$1" $(($(on m status --json | jq .revision) - written))
  done
  sample "memory-$1" "$(peak_memory "$reactor")"
  kill "$reactor"
  wait "$reactor"
  timed "restart-$1" on r react rules.json --once
  exec {reports}<&-
}

people=$(scaled 100 2)
for _ in $(rounds 3); do
  measure small "$people"
  measure large $((10 * people))
done

documents=$(grouped $((112 * people))) posts=$(grouped $((10 * people)))
for work in load rename; do sample "growth-$work" "$(calculate "$(median "$work-large") / $(median "$work-small")")"; done
figure "From the load of $documents documents to consistency" s load-small 3
figure "From a rename to consistency, in $posts documents" s rename-small 0.5
figure 'Until the reactor has read that back, and says so' s reported-small
figure 'Pushes for that rename' pushes pushes-small 1
figure "The reactor's peak memory" B memory-small
figure "\`--once\` with nothing to do" s restart-small
figure 'The load, with ten times the data' times growth-load 11
figure 'The rename, with ten times the data and the documents' times growth-rename 11
