# References, reverse lists and deletions.

load ../support/common
load react

# blog [ON_DELETE]: a post that refers to ann in each way that there is, and to bob.
blog() {
  local to='"to": "people/", "embed": ["name", "home.city"], "on_delete": "'${1:-null}'"'
  rules '{"posts/": {"references": {
    "author": {'"$to"'}, "reviewers[]": {'"$to"'}, "meta.editor": {'"$to"'}, "credits[].person": {'"$to"'}}}}'
  put people/ann '{"name": "Ann", "age": 30, "home": {"city": "Oslo", "street": "Storgata"}}' people/bob '{"name": "Bob"}' \
    posts/1 '{"author": {"_id": "ann"}, "reviewers": [{"_id": "ann", "name": "wrong"}, {"_id": "bob"}, {"_id": "ann"}],
      "meta": {"editor": {"_id": "ann", "name": 7}},
      "credits": [{"role": "photo", "person": {"_id": "ann"}}, {"role": "map", "person": {"_id": "bob", "note": "mine"}}]}'
  react
}
copies_of_ann='[.. | objects | select(._id == "ann")] | [length, unique]'

@test "every kind of reference gains the right fields, from bare ids or wrong names" {
  blog
  doc_is posts/1 "$copies_of_ann" '[5,[{"_id":"ann","name":"Ann","home":{"city":"Oslo"}}]]'
  doc_is posts/1 '.credits[1]' '{"role":"map","person":{"_id":"bob","note":"mine","name":"Bob"}}'
  has "$(<reports)" '1 document repaired, 0 deleted'
  is "$(<warnings)" ''
}

@test "every copy follows a rename, a removed field and a corruption" {
  blog
  put people/ann '{"name": "Anne", "home": {"city": "Oslo"}}'
  react
  doc_is posts/1 "$copies_of_ann" '[5,[{"_id":"ann","name":"Anne","home":{"city":"Oslo"}}]]'
  put people/ann '{"name": "Anne"}'
  react
  doc_is posts/1 "$copies_of_ann" '[5,[{"_id":"ann","name":"Anne"}]]'
  put posts/1 "$(on m get posts/1 | jq '.author.name = "Eve" | .reviewers[0].home = 3 | del(.meta.editor.name)')"
  react
  doc_is posts/1 "$copies_of_ann" '[5,[{"_id":"ann","name":"Anne"}]]'
}

@test "a deleted person goes from arrays, and is null elsewhere" {
  blog
  on m rm people/ann
  react
  doc_is posts/1 '[.author, .reviewers, .meta, .credits[0]]' \
    '[null,[{"_id":"bob","name":"Bob"}],{"editor":null},{"role":"photo","person":null}]'
}

@test "a cascade deletes the referrer, or the array's object" {
  blog cascade
  put posts/2 '{"credits": [{"role": "photo", "person": {"_id": "ann"}}, {"role": "map", "person": {"_id": "bob"}}]}' \
    posts/3 '{"reviewers": [{"_id": "bob"}, {"_id": "ann"}]}' posts/4 '{"meta": {"editor": {"_id": "ann"}}}'
  on m rm people/ann
  react
  is "$(on m ls posts/)" posts/2
  doc_is posts/2 .credits '[{"role":"map","person":{"_id":"bob","name":"Bob"}}]'
  has "$(<reports)" '1 document repaired, 3 deleted'
}

@test "a rename travels two hops, and a cascade the whole chain, each in one revision" {
  rules '{"posts/": {"references": {"author": {"to": "people/", "embed": ["name"], "on_delete": "cascade"}}},
    "links/": {"references": {"post": {"to": "posts/", "embed": ["author"], "on_delete": "cascade"}}},
    "pages/": {"references": {"links[]": {"to": "links/", "embed": ["post.author.name"]}}}}'
  put people/ann '{"name": "Ann"}' posts/1 '{"author": {"_id": "ann"}}' links/a '{"post": {"_id": "1"}}' \
    pages/home '{"links": [{"_id": "a"}]}'
  react
  put people/ann '{"name": "Anne"}'
  before=$(revision)
  react
  doc_is links/a .post '{"_id":"1","author":{"_id":"ann","name":"Anne"}}'
  doc_is pages/home .links '[{"_id":"a","post":{"author":{"name":"Anne"}}}]'
  is "$(revision)" $((before + 1))

  on m rm people/ann
  react
  is "$(on m ls)" pages/home
  doc_is pages/home .links '[]'
  is "$(revision)" $((before + 3))
}

@test "documents that refer to each other, or to themselves, settle and can be deleted" {
  rules '{"people/": {"references": {"friend":
    {"to": "people/", "embed": ["name"], "reverse": {"field": "fans", "embed": ["name"]}}}}}'
  put people/a '{"name": "A", "friend": {"_id": "b"}}' people/b '{"name": "B", "friend": {"_id": "a"}}' \
    people/me '{"name": "Me", "friend": {"_id": "me"}}'
  react
  doc_is people/a . '{"name":"A","friend":{"_id":"b","name":"B"},"fans":[{"_id":"b","name":"B"}]}'
  doc_is people/me . '{"name":"Me","friend":{"_id":"me","name":"Me"},"fans":[{"_id":"me","name":"Me"}]}'
  on m rm people/b
  on m rm people/me
  react
  doc_is people/a . '{"name":"A","friend":null,"fans":[]}'
  is "$(on m ls)" people/a
}

@test "a dangling id or a wrong type is reported once and left, and filled in when the target appears" {
  rules '{"posts/": {"references": {"author": {"to": "people/", "embed": ["name"]}, "tags[]": {"to": "tags/"}}}}'
  start_reactor r --json
  put posts/1 '{"author": {"_id": "zoe", "name": "?"}, "tags": "news"}'
  eventually has_caught_up r
  put posts/1 '{"author": {"_id": "zoe", "name": "?"}, "tags": "news", "n": 1}'
  eventually has_caught_up r
  is "$(on m get posts/1)" '{"author": {"_id": "zoe", "name": "?"}, "tags": "news", "n": 1}'
  put people/zoe '{"name": "Zoe"}'
  eventually doc_is posts/1 '[.author.name, .tags]' '["Zoe","news"]'
  is "$(<r.log)" 'gitkv: posts/1: author is left as written: there is no document people/zoe
gitkv: posts/1: tags[] is left as written: it has a string where an array belongs'
}

@test "reverse lists and a generated count follow, and no entry is ever without its fields" {
  rules '{"posts/": {"generated": {"slug": ".title | ascii_downcase"}, "references":
      {"author": {"to": "people/", "reverse": {"field": "posts", "embed": ["title", "slug"]}}}},
    "people/": {"generated": {"count": ".posts | length"}}}'
  lists_are() { react && doc_is people/ann '[.count, .posts[].slug]' "$1" && doc_is people/bob '[.count, .posts[].slug]' "$2"; }
  put people/ann '{}' people/bob '{}' posts/2 '{"title": "Two", "author": {"_id": "ann"}}'
  lists_are '[1,"two"]' '[0]'
  put posts/1 '{"title": "One", "author": {"_id": "ann"}}' posts/3 '{"title": "Three", "author": {"_id": "ann"}}'
  lists_are '[3,"one","two","three"]' '[0]'
  put posts/2 '{"title": "Two", "author": {"_id": "bob"}}'
  lists_are '[2,"one","three"]' '[1,"two"]'
  put posts/1 '{"title": "One", "author": null}'
  lists_are '[1,"three"]' '[1,"two"]'
  on m rm posts/2
  lists_are '[1,"three"]' '[0]'

  for at in $(on m log people/ann --json | jq .revision); do on m get people/ann --at "r$at"; done >versions
  is "$(jq -sc '[.[].posts[]? | keys] | unique' versions)" '[["_id","slug","title"]]'
}

@test "a reference counts as severed only if it has been there since the deletion" {
  rules '{"posts/": {"references": {"author": {"to": "people/", "on_delete": "cascade"}}}}'
  put people/ann '{}' posts/old '{"author": {"_id": "ann"}}' posts/moved '{"author": null}'
  on m rm people/ann
  put posts/old '{"author": {"_id": "ann"}, "edited": true}' posts/moved '{"author": {"_id": "ann"}}' \
    posts/restored '{"author": {"_id": "ann"}}'
  react
  is "$(on m ls | xargs)" 'posts/moved posts/restored'
  has "$(<warnings)" 'posts/restored: author is left as written'
}

@test "a deletion is caught up after its history has been erased" {
  rules '{"posts/": {"references": {"author": {"to": "people/", "embed": ["name"]}}}}'
  put people/ann '{"name": "Ann"}' posts/1 '{"author": {"_id": "ann"}}'
  react
  on m rm people/ann
  on m purge people/ann
  react
  doc_is posts/1 .author null
}

@test "a running reactor goes on through an erasure" {
  rules '{"posts/": {"references": {"author": {"to": "people/", "embed": ["name"]}}}}'
  put people/ann '{"name": "Ann"}' posts/1 '{"author": {"_id": "ann"}}'
  start_reactor r --grace 1h
  eventually doc_is posts/1 .author.name '"Ann"'
  on m rm people/ann
  on m purge people/ann
  eventually doc_is posts/1 .author null
}

@test "a target that has expired counts as deleted" {
  rules '{"posts/": {"references": {"author": {"to": "people/"}}}}'
  on m put people/ann '{}' --ttl 1d
  put posts/1 '{"author": {"_id": "ann"}}'
  react
  shifted +3d react
  doc_is posts/1 .author null
}

@test "a reactor whose clock runs ahead of the host's expires nothing early" {
  serve_http
  rules '{"posts/": {"references": {"author": {"to": "people/", "embed": ["name"]}}},
    "people/": {"triggers": [{"run": ["sh", "-c", "cat >>events"]}]}}'
  react
  on m put people/ann '{"name": "Ann"}' --ttl 1d
  put posts/1 '{"author": {"_id": "ann"}}'
  shifted +3d react
  doc_is posts/1 .author.name '"Ann"'
  is "$(jq -c .new events)" '{"name":"Ann"}'
}

@test "an editor's save is no deletion, even if the gap is published" {
  rules '{"posts/": {"references": {"author": {"to": "people/", "embed": ["name"], "on_delete": "cascade"}}},
    "people/": {"triggers": [{"run": ["sh", "-c", "cat >>events"]}]}}'
  put people/ann '{"name": "Ann"}' people/bob '{"name": "Bob"}' posts/1 '{"author": {"_id": "ann"}}'
  mount_on m
  # save NAME: a change to another document shows that the reactor has seen the gap.
  save() {
    on m sync
    put posts/marker '{"author": {"_id": "bob"}}'
    eventually doc_is posts/marker .author.name '"Bob"'
    echo "{\"name\": \"$1\"}" >m/.keys/people/ann
    eventually doc_is posts/1 .author.name "\"$1\""
  }

  start_reactor r --grace 0
  reactor=$!
  eventually doc_is posts/1 .author.name '"Ann"'
  mv m/.keys/people/ann m/.keys/people/ann~
  save Renamed
  rm m/.keys/people/ann~
  kill "$reactor"
  wait "$reactor"

  start_reactor r --grace 1h
  vim -Nu NONE -es -c 'set backupskip= backupcopy=no' -c '%s/Renamed/Vim/' -c wq m/.keys/people/ann
  eventually doc_is posts/1 .author.name '"Vim"'
  rm m/.keys/people/ann
  save Removed
  eventually grep -q Removed events
  is "$(jq -r 'select(.key != "people/bob") | .new.name' events | uniq | xargs)" 'Ann Renamed Vim Removed'
}

@test "a deletion is acted on once the grace has passed" {
  blog
  on m rm people/bob
  on r react rules.json --once
  doc_is posts/1 '.credits[1].person' null
}

@test "a reactor that starts in the middle of a save sees no deletion, and repeats no trigger" {
  rules '{"posts/": {"references": {"author": {"to": "people/", "reverse": {"field": "posts"}, "on_delete": "cascade"}}},
    "people/": {"triggers": [{"watch": ["name"], "run": ["sh", "-c", "cat >>events"]}]}}'
  put people/ann '{"name": "Ann"}' posts/1 '{"author": {"_id": "ann"}}' posts/2 '{"author": {"_id": "ann"}}' && react
  on m mv posts/2 posts/2~
  react
  doc_is people/ann '[.posts[]._id]' '["1","2"]'
  on m mv people/ann people/ann~
  put people/bob '{"name": "Bob"}'
  react
  react
  doc_is posts/1 .author._id '"ann"'
  on m rm people/ann~
  react
  is_absent posts/1
  is "$(jq -r '"\(.old.name)>\(.new.name)"' events | xargs)" 'null>Ann null>Bob Ann>null'
}

@test "a writer whose clock is behind still has the grace" {
  rules '{"posts/": {"references": {"author": {"to": "people/", "embed": ["name"], "on_delete": "cascade"}}}}'
  put people/ann '{"name": "Ann"}' people/bob '{"name": "Bob"}' posts/1 '{"author": {"_id": "ann"}}'
  shifted +2h start_reactor r --grace 1h
  eventually doc_is posts/1 .author.name '"Ann"'
  on m rm people/ann
  put posts/marker '{"author": {"_id": "bob"}}'
  eventually doc_is posts/marker .author.name '"Bob"'
  doc_is posts/1 .author.name '"Ann"'
}

@test "old deletions don't hold up the start" {
  rules '{"a/": {"generated": {"n": "1"}}}'
  put a/1 '{}' a/2 '{}'
  on m rm a/2
  shifted +2h on r react rules.json --once --grace 1h --timeout 1m
  doc_is a/1 .n 1
}

@test "a reference that follows the deletion dangles, even in the same revision" {
  rules '{"posts/": {"references": {"author": {"to": "people/", "on_delete": "cascade"}}}}'
  put people/ann '{}'
  before=$(revision)
  on m rm people/ann --no-wait
  on m put posts/1 '{"author": {"_id": "ann"}}' --no-wait
  on m sync
  is "$(revision)" $((before + 1))
  react
  doc_is posts/1 .author._id '"ann"'
}

@test "an editor's save of a referrer doesn't spare it from its target's deletion" {
  rules '{"posts/": {"references": {"author": {"to": "people/", "on_delete": "cascade"}}}}'
  put people/ann '{}' posts/1 '{"author": {"_id": "ann"}}'
  react
  on m rm people/ann
  on m rm posts/1
  put posts/1 '{"author": {"_id": "ann"}}'
  shifted +2h on r react rules.json --once --grace 1h
  is_absent posts/1
}

@test "a field that is embedded from a sub-object leaves the user's own members beside it" {
  rules '{"posts/": {"references": {"author": {"to": "people/", "embed": ["home.city", "home.zip"]}}}}'
  put people/ann '{"home": {"city": "Oslo", "zip": 1, "street": "A"}}' \
    posts/1 '{"author": {"_id": "ann", "home": {"note": "mine"}}}' posts/2 '{"author": {"_id": "ann", "home": 5}}'
  react
  doc_is posts/1 .author.home '{"note":"mine","city":"Oslo","zip":1}'
  doc_is posts/2 .author.home '{"city":"Oslo","zip":1}'
  put people/ann '{}'
  react
  doc_is posts/1 .author.home '{"note":"mine"}'
  doc_is posts/2 .author '{"_id":"ann"}'
}

@test "an instance that must wait for another says so, and doesn't call itself done" {
  rules '{"posts/": {"references": {"author": {"to": "people/", "on_delete": "cascade"}}},
    "notes/": {"references": {"post": {"to": "posts/", "on_delete": "cascade"}}}}'
  documents=(people/ann '{}')
  for id in {1..8}; do documents+=("posts/$id" '{"author": {"_id": "ann"}}' "notes/$id" "{\"post\": {\"_id\": $id}}"); done
  put "${documents[@]}"
  on m rm people/ann
  run -3 react --instance 1/2
  has "$output" "must wait for another instance"
  react --instance 2/2
  react --instance 1/2
  is "$(on m ls)" ""
}

@test "a load that fills a push is repaired, though no more of it comes" {
  serve_http
  rules '{"posts/": {"references": {"author": {"to": "people/", "embed": ["name"]}}}}'
  put people/ann '{"name": "Ann"}'
  react
  jq -nc '{key: "posts/1", value: {author: {_id: "ann"}}}, (range(999) | {key: "other/\(.)", value: "x"})' | on m import -
  react
  doc_is posts/1 .author.name '"Ann"'
}
