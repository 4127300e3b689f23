# What the bats files share. Each test starts in an empty directory of its own, which is also its home.
#
# A machine is a name, such as m or n. It has its own local state, in state-NAME, and mounts $STORE at NAME.

bats_require_minimum_version 1.5.0

# The files that need more call these from their own setup and teardown.
setup() { common_setup; }
teardown() { common_teardown; }

common_setup() {
  export PATH=${GITKV_BUILD:-$BATS_TEST_DIRNAME/../../build}:$PATH
  export HOME=$BATS_TEST_TMPDIR LC_ALL=C.UTF-8 GIT_CONFIG_NOSYSTEM=1 no_proxy='*'
  export GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test@invalid GIT_COMMITTER_NAME=test GIT_COMMITTER_EMAIL=test@invalid
  unset "${!GITKV_S@}" "${!GITKV_G@}" "${!GITKV_P@}" "${!GITKV_N@}" GITKV_TOKEN GH_TOKEN GITKV_PUBLISH GITKV_REDIS_URL "${!GITKV_WEBHOOK@}" "${!XDG_@}" GIT_SSH GIT_SSH_COMMAND GIT_SSL_CAINFO GIT_ASKPASS SSH_ASKPASS SSH_AUTH_SOCK
  export GITKV_DEFAULT_LAYOUT=${LAYOUT:-branches}
  umask 022
  cd "$HOME" || return
  REPO=$HOME/store.git
  STORE=$REPO
}

common_teardown() {
  cd / || return
  local point
  while read -r point; do
    kill -9 "$(timeout 5 jq .pid "$point/.status" 2>/dev/null)" 2>/dev/null || true
    fusermount3 -uz "$point" || true
  done < <(findmnt -rn -t fuse.gitkv -o TARGET | grep -F "$BATS_TEST_TMPDIR/")
  if [[ -f $BATS_TEST_TMPDIR/started ]]; then xargs kill -9 <"$BATS_TEST_TMPDIR/started" 2>/dev/null || true; fi
}

# background COMMAND...: starts it, leaves its id in $!, and has it ended with the test.
background() {
  "$@" 3>&- &
  echo $! >>"$BATS_TEST_TMPDIR/started"
}

# on MACHINE ARGUMENT...: runs gitkv there.
on() { GITKV_STATE_DIR=$HOME/state-$1 GITKV_STORE=$STORE gitkv "${@:2}"; }

# mount_on MACHINE [OPTIONS]
mount_on() { on "$1" mount "$HOME/$1" ${2:+-o "$2"} 2>>"$HOME/$1.log" || { cat "$HOME/$1.log" >&2 && false; }; }

# shifted OFFSET COMMAND...: runs it, and whatever it starts, with the clock moved by OFFSET, such as +3d.
shifted() {
  local library=(/usr/lib/*/faketime/libfaketimeMT.so.1)
  [[ -e ${library[0]} ]] && LD_PRELOAD=${library[0]} FAKETIME=$1 "${@:2}"
}

daemon_of() { jq .pid "$HOME/$1/.status"; }
has_ended() { [[ $(ps -o stat= -p "$1") != [^Z]* ]]; }

# crash MACHINE: kills its daemon, and leaves the dead mount.
crash() {
  local daemon
  daemon=$(daemon_of "$1")
  kill -9 "$daemon"
  eventually has_ended "$daemon"
}

# fresh ARGUMENT...: runs gitkv on a machine that has never seen the store.
fresh() { GITKV_STATE_DIR=$(mktemp -d -p "$HOME") GITKV_STORE=$STORE gitkv "$@"; }

# The mount and command tests run again with LAYOUT=packed, but for those with the tag `branches`.
is_packed() { [[ ${LAYOUT:-} == packed ]]; }
in_repo() { git --git-dir "$REPO" "$@"; }
branch_of() { echo "refs/heads/$(gitkv uuid "$@")"; }
repo_is_sound() { in_repo fsck --strict --no-dangling --no-progress; }

# hook SCRIPT: makes it the repository's pre-receive hook, which gets "OLD NEW REF" lines; an empty one removes it.
hook() {
  mkdir -p "$REPO/hooks"
  printf '#!/bin/sh\n%s\n' "${1:-cat >/dev/null}" >"$REPO/hooks/new"
  chmod +x "$REPO/hooks/new"
  mv "$REPO/hooks/new" "$REPO/hooks/pre-receive"
}

# put_by_hand KEY_JSON [DAY]: writes standard input as a record with plain git, as docs/format.md describes.
put_by_hand() {
  local key value key_commit uuid
  key=$(printf %s "$1" | in_repo hash-object -w --stdin)
  value=$(in_repo hash-object -w --stdin)
  key_commit=$(printf '100644 blob %s\tkey.json\n' "$key" | record_commit)
  uuid=$(printf %s "${key_commit^^}" | basenc -d --base16 | basenc --base64url | tr -d =)
  in_repo update-ref "refs/heads/$uuid" "$(printf '100644 blob %s\t%s\n' "$key" key.json "$value" value.txt | record_commit)"
  [[ -z ${2:-} ]] || in_repo update-ref "refs/tags/$uuid-$2" "$key_commit"
}
record_commit() {
  local who='gitkv <gitkv@invalid> 1735689600 +0000'
  printf 'tree %s\nauthor %s\ncommitter %s\n\n' "$(in_repo mktree)" "$who" "$who" | in_repo hash-object -w -t commit --stdin
}

# serve_http [CERTIFICATE KEY]: makes $REPO if need be, and sets $STORE to its URL. git_host.cc lists the faults that
# files in host/ switch on.
serve_http() {
  [[ -d $REPO ]] || git init -q --bare -b main "$REPO"
  mkdir -p "$HOME/host"
  rm -f "$HOME/host/ready"
  background git-host "$HOME" "$HOME/host" "$@"
  echo $! >"$HOME/host/pid"
  disown
  eventually test -e "$HOME/host/ready"
  STORE=http${1:+s}://127.0.0.1:$(<"$HOME/host/port")/${REPO##*/}
}
go_offline() {
  kill -9 "$(<"$HOME/host/pid")"
  eventually has_ended "$(<"$HOME/host/pid")"
}
# shellcheck disable=SC2120
go_online() { serve_http "$@"; }
# requests KIND: how many the host has had.
requests() { grep -c "^$1 " "$HOME/host/requests" || true; }

# eventually COMMAND...: retries until it succeeds, for $PATIENCE seconds (30).
eventually() {
  local deadline=$((SECONDS + ${PATIENCE:-30}))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || { "$@"; return; }
    sleep 0.05
  done
}

# is ACTUAL EXPECTED, has TEXT PART, holds FILE TEXT: assertions that say what they found.
is() { [[ $1 == "$2" ]] || { printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2 && false; }; }
has() { [[ $1 == *"$2"* ]] || { printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2 && false; }; }
holds() { [[ -e $1 ]] && is "$(<"$1")" "$2"; }
# status_is MACHINE JQ_FILTER EXPECTED
status_is() { is "$(jq -r "$2" "$HOME/$1/.status")" "$3"; }
