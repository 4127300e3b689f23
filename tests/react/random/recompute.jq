# What rules.json makes of documents with bare ids, worked out from scratch and with no knowledge of the reactor.

. as $all
| def only($field): with_entries(select(.key == $field));
  def embedding($collection; copies): if . and $all[$collection + ._id] then . + ($collection + ._id | copies) else . end;
  def name: $all[.] | only("name");
  def referrers($collection; refers; copies):
    [$all | keys[] | select(startswith($collection) and ($all[.] | refers)) | {_id: ltrimstr($collection)} + copies];
  def slug: {slug: ($all[.].name // "" | ascii_downcase)};
  def posts_by($id): referrers("posts/"; .author._id == $id; slug);
  def post_count: ltrimstr("people/") as $id | {post_count: (posts_by($id) | length)};
  def author: {author: ($all[.].author | embedding("people/"; name))};

  with_entries(.key as $key | ($key | split("/")) as [$collection, $id] | .value |=
    if $collection == "people" then
      (.boss |= embedding("people/"; name))
      + {staff: referrers("people/"; .boss._id == $id; name), posts: posts_by($id)} + ($key | post_count)
    elif $collection == "tags" then
      .posts = referrers("posts/"; any(.tags[]; ._id == $id); {})
    elif $collection == "posts" then
      (.tags[] |= embedding("tags/"; name) | .meta.editor |= embedding("people/"; post_count)
        | .credits[].person |= embedding("people/"; name))
      + ($key | author + slug) + {comments: referrers("comments/"; .post._id == $id; name)}
    else
      .post |= embedding("posts/"; author)
    end)
