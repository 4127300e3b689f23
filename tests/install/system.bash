# A system of the test's own, with gitkv installed: new mount and process namespaces, in which /usr and /etc have the
# test's files laid over them. The machine's are never written. The homes of root and ann are home/root and home/ann.
#
# Only root can become ann. Run by anyone else, both are the root of a user namespace, with one home.

load ../support/common

export BUILD=${GITKV_BUILD:-$BATS_TEST_DIRNAME/../../build}

# start_system ROOT: with ROOT/usr over /usr.
start_system() {
  mkdir -p etc home/{root,ann}
  : >etc/fstab
  printf '%s\n' root:x:0:0::/mnt/root:/bin/sh ann:x:4321:4321::/mnt/ann:/bin/sh | cat - /etc/passwd >etc/passwd
  local -a as_root=()
  ((EUID == 0)) || as_root=(--map-root-user)
  # shellcheck disable=SC2016 # That shell expands them.
  background unshare "${as_root[@]}" --mount --pid --kill-child --mount-proc sh -ec '
    if [ "$2" = 0 ]; then
      umount --all --lazy --types fuse.gitkv # These copies of other mounts would keep their daemons alive.
      chown 4321:4321 home/ann
      mkdir device
      mount -t tmpfs -o dev none device
      mknod -m 666 device/fuse c 10 229
      mount --bind device/fuse /dev/fuse
    fi
    mount -t tmpfs none /run
    mount -t tmpfs none /var/cache
    mount -t overlay -o "lowerdir=$1/usr:/usr" none /usr
    mount -t overlay -o lowerdir=etc:/etc none /etc
    mount --bind home /mnt
    [ "$2" = 0 ] || mount --bind /mnt/root /mnt/ann
    : >ready
    exec sleep 900' - "$1" "$EUID"
  SYSTEM=$!
  disown
  eventually test -e ready
}

# as USER COMMAND...: runs it there, in that user's home, with an empty environment.
as() {
  local -a become=(--user --preserve-credentials)
  ((EUID != 0)) || become=(setpriv --reuid "$1" --regid "$(id_of "$1")" --clear-groups)
  nsenter --target "$SYSTEM" --mount --pid="/proc/$SYSTEM/ns/pid_for_children" "${become[@]}" \
    env -i -C "/mnt/$1" "${@:2}" 3>&-
}
id_of() { if ((EUID == 0)) && [[ $1 == ann ]]; then echo 4321; else echo 0; fi; }

# fstab: appends standard input to that system's.
fstab() { cat >>etc/fstab; }

is_mounted() { as root grep -qF " $1 fuse.gitkv " /proc/mounts; }
# published USER STORE KEY: what the repository itself holds.
published() { as "$1" git --git-dir "$2" show "refs/heads/$(gitkv uuid "$3"):value.txt"; }
