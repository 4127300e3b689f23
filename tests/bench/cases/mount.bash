# Small files through a mount: gitkv four ways, rclone, gocryptfs, and the limit of FUSE.

files=$(scaled 5000 10)
variants=(branches packed branches-encrypted packed-encrypted)

# work_in DIRECTORY SUBJECT
work_in() {
  local phase rate series
  bench-load "$1" flat "$files" 1024 create read read list >rates
  # A new name makes the kernel drop the listing that it has just cached.
  : >"$1/new"
  timed "$2-ls" ls -l "$1"
  bench-load "$1" flat "$files" 1024 overwrite fsync delete >>rates
  for series in create read reread list overwrite fsync delete; do
    read -r phase rate
    has "$series" "$phase"
    sample "$2-$series" "$rate"
  done <rates
}

try_gitkv() (
  options=(--layout "${1%-encrypted}")
  if [[ $1 == *-encrypted ]]; then
    export GITKV_PASSWORD='a password for the benchmark'
    options+=(--encrypt)
  fi
  new_store "$1" "${options[@]}"
  mount_on m
  work_in m/.keys "$1"
  unmount m
  rm -rf "$REPO" state-m
)

# try_peer NAME COMMAND...: the command mounts the directory kept at the directory peer.
try_peer() {
  mkdir -p kept peer
  background "${@:2}"
  local daemon=$!
  eventually mountpoint -q peer
  work_in peer "$1"
  fusermount3 -u peer
  wait "$daemon"
  rm -rf kept rclone-cache
}

mount_gocryptfs() {
  gocryptfs -q -init -scryptn 10 -extpass 'echo password' kept
  exec gocryptfs -q -fg -extpass 'echo password' kept peer
}

for _ in $(rounds 3); do
  try_peer limit bench-limit peer
  try_peer gocryptfs mount_gocryptfs
  try_peer rclone rclone mount --log-level EMERGENCY --vfs-cache-mode full --cache-dir rclone-cache kept peer
  for variant in "${variants[@]}"; do try_gitkv "$variant"; done
done

# report WORK UNIT PHASE PEER [GOAL]
report() {
  for variant in "${variants[@]}"; do versus "$1, ${variant/-/, }" "$2" "$variant-$3" "$4" "$4-$3" "${5:-}"; done
}
report "Create $(grouped "$files") files" files/s create rclone 3
report "Create $(grouped "$files") files" files/s create limit 0.75
report Overwrite files/s overwrite rclone 5
report Delete files/s delete rclone 5
report "Read again" files/s reread rclone 10
report "Read again" files/s reread gocryptfs 2
report "List and \`stat\`" files/s list gocryptfs 2
report "\`ls -l\`" s ls gocryptfs 2
report "Write and \`fsync\`" files/s fsync rclone 3
