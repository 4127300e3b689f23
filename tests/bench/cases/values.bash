# Large values, small changes to them, a scan from afar, the past, and doing nothing.

commit_all() { git -C "$1" add -A && git -C "$1" commit -q -m change; }
copy_and_sync() { cp "$1" m/copy && on m sync; }

# large_value KIND: of the bytes in the file KIND.
large_value() {
  for _ in $(rounds 3); do
    new_git plain
    cp "$1" plain/large
    timed "git-write-$1" commit_all plain
    timed "git-read-$1" git -C plain cat-file blob HEAD:large
    new_store large
    timed "put-$1" on writer put large <"$1"
    timed "get-$1" fresh get large
    new_store copied
    mount_on m
    timed "cp-$1" copy_and_sync "$1"
    unmount m
    mount_on n prefetch=0
    timed "cat-$1" cat n/copy
    cmp n/copy "$1"
    unmount n
    rm -rf plain{,.git} {large,copied}.git state-* tmp.*
  done
  local what="$((size >> 20)) MiB of $1"
  versus "\`put\` $what" s "put-$1" "\`git add; git commit\`" "git-write-$1" 1
  versus "\`cp\` $what to a mount, and \`sync\`" s "cp-$1" "\`git add; git commit\`" "git-write-$1" 1
  versus "Cold \`get\` of $what" s "get-$1" "\`git cat-file\`" "git-read-$1" 1
  versus "Cold \`cat\` of $what" s "cat-$1" "\`git cat-file\`" "git-read-$1" 1
}

append_line() { echo "line $2" >>"$1"; }
edit_line() { echo "line $2" | dd of="$1" oflag=seek_bytes seek=$(($2 * 7919 % 1000000)) conv=notrunc status=none; }
stored_bytes() { find "$1/objects" -type f ! -name '*.bitmap' -printf '%s\n' | awk '{ bytes += $1 } END { printf "%.0f\n", bytes }'; }

# small_changes append|edit: each is a revision of its own, and for git a commit.
small_changes() {
  local count number
  count=$(scaled 1000 3)
  new_git "git-$1"
  new_store "$1" --layout packed
  bench-load . flat 1 $((1 << 20)) value | tee "git-$1/log" | on m put log
  mount_on m
  commit_all "git-$1"
  for number in $(seq "$count"); do
    "$1_line" "git-$1/log" "$number"
    git -C "git-$1" -c core.looseCompression=0 commit -q -a -m change
    "$1_line" m/log "$number"
    on m sync
  done
  unmount m
  fresh get log | cmp - "git-$1/log"
  git -C "git-$1" gc -q --prune=now
  sample "git-$1" "$(stored_bytes "git-$1/.git")"
  sample "untidy-$1" "$(stored_bytes "$REPO")"
  in_repo gc -q --prune=now
  sample "stored-$1" "$(stored_bytes "$REPO")"

  serve_http
  mount_on m
  cat m/log >/dev/null
  for number in $(seq "$(scaled 20 2)"); do
    : >host/requests
    "$1_line" m/log $((count + number))
    on m sync
    sample "pushed-$1" "$(awk '$1 == "push" { bytes += $2 } END { print bytes }' host/requests)"
  done
  unmount m
  go_offline
  versus "Stored after $(grouped "$count") ${1}s to 1 MiB, and \`git gc\`" B "stored-$1" git "git-$1" 1
  figure "The same, before \`git gc\`" B "untidy-$1"
  figure "Pushed for one $1" B "pushed-$1"
  rm -rf "git-$1"
}

clone_and_grep() { git clone -q "${STORE%/*}/scanned-git.git" clone && grep -rc field1 --exclude-dir=.git clone; }

scan_and_idle() {
  local count seconds
  count=$(scaled 10000 10) seconds=$(scaled 5)
  new_git scanned-git
  bench-load scanned-git flat "$count" 1024 create >/dev/null
  commit_all scanned-git
  git -C scanned-git push -q origin main
  new_store scanned --layout packed
  bench-load items flat "$count" 1024 jsonl | fresh import - >/dev/null
  serve_http
  echo 50 >host/delay
  for _ in $(rounds 3); do
    rm -rf clone state-m
    timed git-scan clone_and_grep
    mount_on m prefetch=0
    : >host/requests
    timed scan grep -rc field1 m/.keys
    sample scan-requests "$(wc -l <host/requests)"
    unmount m
  done
  local what
  what="\`grep -r\` of $(grouped "$count") uncached values, 50 ms away"
  versus "$what" s scan "\`git clone; grep -r\`" git-scan 0.333
  figure "$what" requests scan-requests 20

  rm host/delay
  mount_on m prefetch=0,max_age=1s
  sleep 2
  : >host/requests
  sleep "$seconds"
  sample idle-requests "$(calculate "$(wc -l <host/requests) / $seconds")"
  sample idle-bytes "$(calculate "$(bytes_moved) / $seconds")"
  unmount m
  figure "An idle mount, in each \`max_age\`" requests idle-requests 1
  figure "An idle mount, in each \`max_age\`" B idle-bytes
}

read_file() { read -r found <"$1" || true; }

past_reads() {
  local count revision found
  count=$(scaled 100000 100)
  new_store past --layout packed
  bench-history "$REPO" 1 "$count"
  mount_on m prefetch=0
  timed first-past read_file m/.at/r1/key-0
  for revision in $(seq 2 $((count / 20)) "$count"); do
    # Its value is fetched by way of the command, so the kernel has yet to hear of this moment.
    on m get key-0 --at "r$revision" >/dev/null
    timed past read_file "m/.at/r$revision/key-0"
    is "$found" "$revision"
  done
  unmount m
  figure "A read under \`.at\` among $(grouped "$count") versions, warm" s past 0.01
  figure "The first such read on a machine" s first-past
}

size=$(scaled $((64 << 20)))
head -c "$size" /dev/urandom >noise
bench-load . flat 1 "$size" value >text
large_value noise
large_value text
small_changes append
small_changes edit
scan_and_idle
past_reads
