load ../support/common

round_trip() {
  on m init
  head -c 3000000 /dev/urandom >value
  on m put k <value
  on m put gone x
  on n rm gone
  fresh get k | cmp value -
  is "$(fresh ls)" k
  repo_is_sound
}

# one_line_about CAUSE REMEDY: checks what `run` caught.
one_line_about() {
  is "${#lines[@]}" 1
  has "$output" "$1"
  has "$output" "$2"
}

# serve_ssh [SSHD_OPTION...]
serve_ssh() {
  git init -q --bare -b main "$REPO"
  ssh-keygen -q -t ed25519 -N '' -f host_key
  ssh-keygen -q -t ed25519 -N '' -f user_key
  ((EUID != 0)) || mkdir -p /run/sshd
  # The HTTP host finds a free port.
  serve_http
  go_offline
  local port
  port=$(<host/port)
  background /usr/sbin/sshd -D -E "$HOME/sshd.log" -f /dev/null -h "$HOME/host_key" -o "ListenAddress=127.0.0.1:$port" \
    -o "AuthorizedKeysFile=$HOME/user_key.pub" -o StrictModes=no -o PidFile=none -o PasswordAuthentication=no "$@"
  disown
  eventually grep -q listening sshd.log
  echo "[127.0.0.1]:$port $(<host_key.pub)" >known_hosts
  export GIT_SSH_COMMAND="ssh -F /dev/null -i $HOME/user_key -o IdentitiesOnly=yes -o UserKnownHostsFile=$HOME/known_hosts -o ControlPersist=1"
  STORE=ssh://$(id -un)@127.0.0.1:$port$REPO
}

@test "a store can share a work tree's repository with code" {
  git init -q -b trunk project
  git -C project commit -q --allow-empty -m code
  STORE=$HOME/project REPO=$HOME/project/.git
  round_trip
  is_packed || is "$(in_repo for-each-ref --format='%(refname:short)' | grep -v ^gitkv | xargs)" "trunk $(gitkv uuid k)"
}

@test "HTTP with a token" {
  serve_http
  echo s3cret >host/token
  run -3 on m mount m
  one_line_about "wants a token" GITKV_TOKEN
  GH_TOKEN=s3cret run -3 on m init
  GITKV_TOKEN=wrong run -3 on m mount m
  one_line_about "refused the token" GITKV_TOKEN
  export GITKV_TOKEN=$'s3cret\n'
  round_trip
  GITKV_TOKEN=wrong run -3 on m mount m
  mount_on m
  unset GITKV_TOKEN
  echo hi >m/by-the-daemon
  gitkv -s m sync
  run ! grep -r s3cret state-m m/.status /proc/mounts
  gitkv unmount m
}

@test "HTTP with git's credential helpers, which are asked only when the server wants a login" {
  serve_http
  echo s3cret >host/token
  git config --global credential.helper store
  echo "http://user:s3cret@127.0.0.1:$(<host/port)" >.git-credentials
  round_trip
  touch host/public
  git config --global --replace-all credential.helper "!touch $HOME/asked; false"
  is "$(fresh ls)" k
  test ! -e asked
  run -4 on m put k refused
  has "$output" "wants a token"
  test -e asked
}

@test "a token doesn't follow a redirect to another server" {
  serve_http
  on m init
  mkdir front
  echo "${STORE%/*}" >front/redirect
  background git-host "$HOME" front
  eventually test -e front/ready
  STORE=http://localhost:$(<front/port)/store.git
  on m put k v
  echo s3cret >host/token
  GITKV_TOKEN=s3cret run -3 fresh get k
  has "$output" "HTTP 401"
}

@test "HTTPS checks the certificate" {
  openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out certificate.pem -subj /CN=test \
    -addext subjectAltName=IP:127.0.0.1 2>/dev/null
  serve_http certificate.pem key.pem
  run -3 on m init
  one_line_about "cannot trust" GIT_SSL_CAINFO
  GIT_SSL_CAINFO=$HOME/certificate.pem round_trip
  git config --global "http.$STORE.sslCAInfo" "$HOME/certificate.pem"
  is "$(fresh ls)" k
}

@test "a server that can't push atomically is refused" {
  serve_http
  in_repo config receive.advertiseAtomic false
  run -3 on m init
  one_line_about "atomically" receive.advertiseAtomic
}

@test "an idle mount asks one small question each time, and a push lists no records" {
  serve_http
  on m init
  seq 300 | jq -c '{key: "k\(.)", value: "v"}' | on m import -
  : >host/requests
  on m put one more
  is "$(requests advertisement) $(requests push) $(requests fetch)" "0 1 0"
  mount_on m max_age=0.1,prefetch=0
  gitkv -s m sync
  has_polled() { (($(requests ls-refs) >= $1)); }
  : >host/requests
  eventually has_polled 5
  is "$(awk '$1 != "ls-refs" || $2 + $3 > 400' host/requests)" ""
}

@test "ssh, with a server that passes GIT_PROTOCOL on" {
  REPO="$HOME/it's.git"
  serve_ssh -o AcceptEnv=GIT_PROTOCOL
  round_trip
  mount_on m
  echo hi >m/greeting
  gitkv unmount m
  is_packed || is "$(in_repo show "$(branch_of greeting):value.txt")" hi
}

@test "ssh, with a stock server that doesn't" {
  serve_ssh
  round_trip
}

@test "ssh failures name the cause and the remedy" {
  serve_ssh
  STORE=$STORE-missing run -3 fresh mount m
  one_line_about "does not appear to be a git repository" "check the path"
  : >user_key.pub
  run -3 fresh mount m
  one_line_about "Permission denied" "ssh-agent"
  : >known_hosts
  run -3 fresh mount m
  one_line_about "host key" "connect once"
}

@test "a wrong URL names the cause and the remedy, and mounts nothing" {
  serve_http
  STORE=$STORE-missing run -3 on m mount m
  one_line_about "no Git repository at" "check the URL"
  run -3 on m get k
  one_line_about "but no store" "gitkv init"
  go_offline
  run -3 on m mount m
  one_line_about "cannot reach 127.0.0.1" "check the URL"
  STORE=$HOME/host run -3 on m mount m
  one_line_about "neither a Git repository nor empty" "check the path"
  test ! -e m
}

@test "a missing /dev/fuse names the cause and the remedy" {
  run -3 unshare --map-root-user --mount sh -c 'mount -t tmpfs none /dev && exec gitkv mount store.git m'
  one_line_about "/dev/fuse is missing" "modprobe fuse"
  test ! -e store.git
}

@test "a mount point in use names the cause and the remedy" {
  mount_on m
  run -3 on n mount m
  one_line_about "already mounted" "gitkv unmount"
  mkdir full
  touch full/file
  run -3 on n mount full
  one_line_about "would hide" "empty or new directory"
  exec 5<m/.status
  run -3 gitkv unmount m
  one_line_about "is in use" "close its files"
  exec 5<&-
  gitkv unmount m
  run -3 gitkv unmount m
  one_line_about "not a gitkv mount" "findmnt"
}

@test "a missing, foreign or rewound log is an error, not an empty store" {
  on m init
  local first
  first=$(in_repo rev-parse gitkv)
  on m put k v
  refused() { run -3 on m get k && has "$output" "$1" && run -3 on m mount m && has "$output" "$1"; }
  in_repo update-ref refs/heads/gitkv "$first"
  refused rewound
  in_repo update-ref -d refs/heads/gitkv
  refused missing
  rm -rf "$REPO"
  on n init
  refused "another store"
}
