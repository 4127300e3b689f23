# An ordinary user mounts through fusermount3. Run by root, a test makes a mount namespace of its own, in which
# /dev/fuse is open to all and /etc/fuse.conf is the test's, and acts as nobody. Run by anyone else, it acts as that
# user, who can't become a second one: it then checks what the kernel was told to enforce.

load ../support/common

is_root() { ((EUID == 0)); }

setup() {
  common_setup
  mkdir user
  if is_root; then enter_namespace; else USER_HOME=$HOME/user; fi
  USER_ID=$(as_user id -u)
}

enter_namespace() {
  cp "$(command -v gitkv)" user/
  : >fuse.conf
  # The copies of other tests' mounts would keep their daemons alive. /mnt is a path that any user can reach.
  background unshare --mount --propagation private sh -ec '
    umount --all --lazy --types fuse.gitkv
    mkdir device
    mount -t tmpfs -o dev none device
    mknod -m 666 device/fuse c 10 229
    mount --bind device/fuse /dev/fuse
    mount --bind fuse.conf /etc/fuse.conf
    chown nobody: user
    mount --bind user /mnt
    : >ready
    exec sleep 600'
  NAMESPACE=$!
  disown
  USER_HOME=/mnt
  eventually test -e ready
}

teardown() {
  if [[ -n ${NAMESPACE:-} ]]; then
    for point in m n; do kill -9 "$(as_user timeout 5 jq .pid $point/.status 2>/dev/null)" 2>/dev/null || true; done
  fi
  common_teardown
}

# as ACCOUNT COMMAND...: runs it in the user's home, with no privilege.
as() {
  local -a become=()
  ! is_root || become=(nsenter --mount --target "$NAMESPACE" setpriv --reuid "$1" --regid "$(id -g "$1")" --clear-groups)
  "${become[@]}" env -C "$USER_HOME" HOME="$USER_HOME" PATH="$USER_HOME:$PATH" "${@:2}" 3>&-
}
as_user() { as nobody "$@"; }
as_other() { as daemon "$@"; }

# user_mounts MACHINE [OPTIONS]
user_mounts() { as_user env GITKV_STATE_DIR="$USER_HOME/state-$1" gitkv mount store.git "$1" ${2:+-o "$2"}; }
options_of() { echo ",$(as_user findmnt -n -o OPTIONS "$USER_HOME/$1"),"; }
is_denied() { run ! "$@" && has "$output" "Permission denied"; }

@test "an ordinary user mounts, writes and unmounts with no setup" {
  ((USER_ID != 0))
  as_user gitkv mount m
  as_user sh -c 'echo hi >m/greeting'
  has "$(options_of m)" ",user_id=$USER_ID,"
  has "$(options_of m)" ,nosuid,nodev,
  is "$(as_user stat -c %u m m/greeting | xargs)" "$USER_ID $USER_ID"
  is "$(as_user stat -c %a .local/state/gitkv)" 700
  as_user gitkv unmount m
  run -1 as_user findmnt "$USER_HOME/m"
  is_packed || is "$(as_user git --git-dir .local/share/gitkv/default.git show "$(branch_of greeting):value.txt")" hi
}

# bats test_tags=branches
@test "fusermount3 -u sends an ordinary user's queue" {
  user_mounts m
  as_user sh -c 'echo hi >m/k && fusermount3 -u m'
  eventually as_user git --git-dir store.git rev-parse --verify "$(branch_of k)"
  is "$(as_user gitkv -s store.git get k)" hi
}

@test "an ordinary user mounts again over a dead mount, and has lost nothing" {
  user_mounts m
  local daemon
  daemon=$(as_user jq .pid m/.status)
  as_user sh -c "echo hi >m/k && kill -9 $daemon"
  eventually has_ended "$daemon"
  user_mounts m
  is "$(as_user cat m/k)" hi
}

@test "other users are kept out, whatever the modes" {
  user_mounts m
  as_user sh -c 'echo hi >m/k && chmod 666 m/k'
  has "$(options_of m)" ",user_id=$USER_ID,"
  [[ $(options_of m) != *allow_other* ]]
  is_root || return 0
  has "$(as_other ls)" state-m
  is_denied as_other ls m
  is_denied as_other cat m/k
  is_denied as_other cat m/.status
  is_denied as_other touch m/k
  is_denied as_other ls state-m
}

@test "allow_other needs fuse.conf's consent, and then lets others in as far as the modes do" {
  if is_root || ! grep -qx user_allow_other /etc/fuse.conf; then
    run -3 user_mounts m allow_other
    has "$output" user_allow_other
    is_root || return 0
    echo user_allow_other >fuse.conf
  fi
  user_mounts m allow_other
  has "$(options_of m)" ,allow_other,
  has "$(options_of m)" ,default_permissions,
  is_root || return 0
  as_user sh -c 'echo hi | tee m/public m/private m/shared && chmod 600 m/private && chmod 666 m/shared'
  is "$(as_other cat m/public)" hi
  is_denied as_other cat m/private
  is_denied as_other cat "m/$(gitkv uuid private)"
  is_denied as_other sh -c 'echo x >m/public'
  is_denied as_other touch m/new
  is_denied as_other rm -f m/shared
  as_other sh -c 'echo there >>m/shared'
  is "$(as_user cat m/shared | xargs) $(as_user stat -c %u m/shared)" "hi there $USER_ID"
}

@test "cp -a keeps a read-only file's mode, mtime and xattrs, before and after publishing" {
  user_mounts m
  as_user sh -ec 'echo fixed >source; setfattr -n user.colour -v blue source; chmod 444 source; touch -d @1000000000 source'
  is_faithful() {
    is "$(as_user stat -c '%a %Y' "$1") $(as_user cat "$1")" "444 1000000000 fixed" &&
      is "$(as_user getfattr --only-values -n user.colour "$1")" blue
  }
  run -0 as_user cp -a source m/.keys/copy
  is "$output" ""
  is_faithful m/copy
  as_user gitkv -s m sync
  is_faithful m/copy
  user_mounts n
  is_faithful n/copy
}

@test "modes bind the user who mounted, and git's read-only files are no obstacle" {
  user_mounts m
  as_user sh -ec 'cd m/.keys; mkdir sealed; echo x | tee sealed/k locked hidden; chmod 555 sealed; chmod 444 locked; chmod 0 hidden'
  is_denied as_user sh -c 'echo y >m/locked'
  is_denied as_user cat m/hidden
  is_denied as_user touch m/.keys/sealed/new
  run ! as_user chown 0 m/locked
  has "$output" "Operation not permitted"
  as_user sh -ec 'git init -q m/.keys/repo; cd m/.keys/repo; echo x >f; git add f; git commit -qm first; git gc -q; git fsck'
  as_user rm -rf m/.keys/repo m/locked
  is "$(as_user ls m/.keys | xargs)" "hidden sealed"
}
