# Encrypted documents.

load ../support/common
load react

setup() {
  common_setup
  export GITKV_PASSWORD=hushhush
  rules '{"posts/": {
    "references": {"author": {"to": "people/", "embed": ["name"], "reverse": {"field": "posts", "embed": ["title"]}}},
    "generated": {"n": ".title | tonumber"},
    "triggers": [{"watch": ["title"], "run": ["./notify"], "retries": 0}]}}'
  script notify 'cat >>events; env >environment'
}

protect() { on m init "$STORE" && GITKV_NEW_PASSWORD=hushhush GITKV_PASSWORD='' on m passwd --timeout 5m; }
# is_hidden TEXT: from the repository, the reactor's state and what it has printed.
is_hidden() {
  in_repo cat-file --batch-all-objects --batch >objects
  ! grep -rl "$1" objects state-r reports warnings
}

@test "encrypted documents are repaired, and give nothing to a plaintext one" {
  protect
  put people/ann '{"name": "MARKER"}' posts/secret '{"title": "1", "author": {"_id": "ann"}}' \
    posts/shy '{"title": "2", "author": {"_id": "bob"}}'
  on m put people/bob '{"name": "Bob"}' --plain
  on m put posts/open '{"title": "3", "author": {"_id": "ann", "name": "stale"}}' --plain
  react
  doc_is posts/secret .author.name '"MARKER"'
  doc_is posts/shy .author.name '"Bob"'
  doc_is people/ann '[.posts[]._id]' '["open","secret"]'
  is "$(GITKV_PASSWORD='' on n get posts/open | jq -c '[.author, .n]')" '[{"_id":"ann"},3]'
  is "$(GITKV_PASSWORD='' on n get people/bob | jq -c .posts)" '[]'
  has "$(<warnings)" 'posts/open: author embeds nothing from an encrypted document'
  is_hidden MARKER
  run ! grep hushhush environment
}

@test "no message or kept trigger shows what an encrypted document holds" {
  protect
  script notify 'cat >&2; exit 1'
  put posts/1 '{"title": "MARKER", "author": {"_id": "MARKER"}}' posts/2 '{"MARKER": MARKER}' posts/3 '{"MARKER": 1, "MARKER": 2}'
  run -3 react
  is "$(cut -d: -f2 warnings | sort | uniq -c | awk '/posts/ { print $1 }' | xargs)" '3 1 1'
  is_hidden MARKER
}

@test "what a run without the password had to leave is done by the next" {
  protect
  put people/ann '{"name": "Ann"}' posts/secret '{"title": "1", "author": {"_id": "ann"}}'
  on m put posts/open '{"title": "2"}' --plain
  GITKV_PASSWORD='' run -3 react
  has "$output" 'posts/secret: left alone'
  doc_is posts/open .n 2
  react
  doc_is posts/secret .author.name '"Ann"'
  is "$(jq -r .key events | xargs)" 'posts/open posts/secret'
}

@test "a sealed store works with the password, and its keys stay secret" {
  on m init "$STORE" --encrypt --timeout 5m
  put people/MARKER '{"name": "Ann"}' posts/MARKER '{"title": "x", "author": {"_id": "MARKER"}}'
  GITKV_PASSWORD='' run -3 react
  has "$output" GITKV_PASSWORD
  react
  doc_is posts/MARKER .author.name '"Ann"'
  has "$(<warnings)" "n can't be generated"
  is_hidden MARKER
  on m rm people/MARKER
  put posts/MARKER '{"title": "y", "author": {"_id": "MARKER"}}'
  react
  doc_is posts/MARKER .author null
  is "$(jq -r '.key + .new.title' events | xargs)" 'posts/MARKERx posts/MARKERy'
}

@test "a generated field that fails for want of a secret keeps nothing of it, and passes nothing on" {
  rules '{"posts/": {"references": {"author": {"to": "people/", "embed": ["name"]}},
      "generated": {"by": ".author.name | ascii_upcase"}},
    "links/": {"references": {"post": {"to": "posts/", "embed": ["author.name"]}},
      "generated": {"by": ".post.author.name | ascii_upcase"}}}'
  protect
  put people/ann '{"name": "Ann"}' posts/1 '{"author": {"_id": "ann"}}'
  on m put --plain links/1 '{"post": {"_id": "1"}}'
  react
  doc_is posts/1 .by '"ANN"'
  on m set posts/1 encrypt=off
  react
  doc_is posts/1 . '{"author":{"_id":"ann"}}'
  doc_is links/1 . '{"post":{"_id":"1"}}'
}
