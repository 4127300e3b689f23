# Turns arrays of random numbers into edits. The result has the `transactions`, and the `documents` that they should
# leave, with bare ids and nothing derived. A deleted id is never used again, so that timing can't change the outcome.

def pick($number): if length > 0 then .[$number % length] else null end;
def ids($collection): [.documents | keys[] | select(startswith($collection)) | ltrimstr($collection)];

# Mostly to a document that exists; sometimes null, or to the one that will be made next.
def reference($collection; $number):
  if $number % 9 == 0 then null
  elif $number % 9 == 1 then {_id: (.made[$collection] // 0 | tostring)}
  else ids($collection) | pick($number / 9 | floor) | if . then {_id: .} else null end end;

def document($collection; $r):
  (if $r[3] % 7 == 0 then {} else {name: "Name \($r[3])"} end) + {
    "tags/": {},
    "people/": {boss: reference("people/"; $r[4])},
    "posts/": {author: reference("people/"; $r[4]), tags: [reference("tags/"; $r[5, 6, 7]) | values],
               meta: {editor: reference("people/"; $r[8])},
               credits: [{role: "photo", person: reference("people/"; $r[9, 10])}]},
    "comments/": {post: reference("posts/"; $r[4]), parent: (if $r[6] % 3 == 0 then reference("comments/"; $r[5]) else null end)}
  }[$collection];

def corrupted($collection):
  {"tags/": {posts: 1}, "people/": {staff: [{_id: "nobody"}], post_count: -1}, "posts/": {slug: "x", comments: []}}[$collection] + .;

def delete($key):
  def is($collection): . != null and $collection + ._id == $key;
  def nulled($collection): if is($collection) then null else . end;
  del(.[$key])
  | map_values(
      if has("boss") then .boss |= nulled("people/")
      elif has("author") then (.author, .meta.editor) |= nulled("people/")
        | .tags |= map(select(is("tags/") | not)) | .credits |= map(select(.person | is("people/") | not))
      else . end)
  | reduce (to_entries[] | select((.value.post | is("posts/")) or (.value.parent | is("comments/"))) | .key) as $referrer
      (.; if has($referrer) then delete($referrer) else . end);

def edit($r):
  (["people/", "people/", "tags/", "posts/", "posts/", "comments/", "comments/"] | pick($r[0])) as $collection
  | (ids($collection) | pick($r[1])) as $old
  | ($r[2] % 10) as $action
  | if $old and $action == 0 then
      .documents |= delete($collection + $old) | .transaction[$collection + $old] = null
    else
      ($old == null or $action < 5) as $is_new
      | ($collection + (if $is_new then .made[$collection] // 0 | tostring else $old end)) as $key
      | document($collection; $r) as $document
      | (if $is_new then .made[$collection] += 1 else . end)
      | .documents[$key] = $document
      | .transaction[$key] = ($document | if $r[11] % 3 == 0 then corrupted($collection) else . end)
    end;

# A deletion has a transaction to itself. Otherwise it could hide a key's creation, which the log would never show.
def commit:
  if .transaction == {} then . else
    .transactions += [.transaction | to_entries | {put: map(select(.value)), delete: map(select(.value | not).key)}]
    | .transaction = {}
  end;

reduce inputs as $r ({documents: {}, made: {}, transaction: {}, transactions: []};
  if $r[2] % 10 == 0 then commit | edit($r) | commit else edit($r) | if $r[12] % 6 == 0 then commit else . end end)
| commit
