# The Debian package, and what it holds.

load system

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  cpack --config "$BUILD/CPackConfig.cmake" -B .
  dpkg-deb --extract gitkv_*.deb root
}

setup() {
  common_setup
  start_system "$BATS_FILE_TMPDIR/root"
}

# run_unit UNIT NAME [ARGUMENT...]: runs its ExecStart, with the variables and specifiers that a user's systemd would give.
run_unit() {
  local script
  script=$(sed -n -e "s,%E,%h/.config,g; s,%h,/mnt/ann,g; s,%i,$2,g" -e 's/^Environment=/export /p' \
    -e 's/^EnvironmentFile=-\?/. /p' -e 's/^ExecStart=//p' "$BATS_FILE_TMPDIR/root/usr/share/systemd/user/$1")
  as ann sh -aec "$script ${*:3}"
}

@test "it names what it needs, and mounts" {
  local needs
  needs=$(dpkg-deb --field "$BATS_FILE_TMPDIR"/gitkv_*.deb Depends)
  for package in 'fuse3,' 'git,' libfuse3 libgit2; do has "$needs" "$package"; done
  is "$(dpkg-deb --contents "$BATS_FILE_TMPDIR"/gitkv_*.deb | awk '$2 != "root/root" || $6 !~ /^.\/usr\//')" ''
  run ! grep -E 'RPATH|RUNPATH|libgitkv' <(readelf -d "$BATS_FILE_TMPDIR/root/usr/bin/gitkv")

  as ann gitkv mount kv
  as ann sh -c 'echo hi >kv/greeting'
  as ann gitkv unmount kv
  as root sh -c 'mkdir own && mount -t gitkv /mnt/root/store.git own'
  is_mounted /mnt/root/own
  is "$(as ann gitkv get greeting)" hi
}

@test "each command's man page is sound, and has every word of its --help" {
  local page
  for command in $(gitkv --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
    page=$(zcat "$BATS_FILE_TMPDIR/root/usr/share/man/man1/gitkv-$command.1.gz" | groff -ww -man -Tascii -P-cbou -rLL=200n 2>warnings)
    holds warnings ''
    is "$(comm -13 <(words <<<"$page") <(gitkv "$command" --help | sed '/^[A-Z][a-z ]*:$/d; s/^Usage://' | words))" ''
  done
  has "$(as ann man gitkv)" 'gitkv-put(1)'
  has "$(as ann man gitkv put)" --if-absent
  has "$(as ann man 8 mount.gitkv)" password_file=
}
words() { tr -s ' ' '\n' | sed '/^$/d' | sort -u; }

@test "systemd finds no fault in the units" {
  local -a units=(gitkv-{publisher,reactor,gc}@kv.service gitkv-gc@kv.timer)
  run -0 as root systemd-analyze verify "${units[@]}"
  is "$output" ''
  run -0 as ann HOME=/mnt/ann XDG_RUNTIME_DIR=/mnt/ann systemd-analyze --user verify "${units[@]}" gitkv-mount@kv.service
  is "$output" ''
}

@test "the units' commands do their jobs" {
  as ann sh -e <<'END'
mkdir -p .config/gitkv
echo GITKV_STORE=/mnt/ann/store.git >.config/gitkv/kv.env
echo '{"collections": {"posts/": {"generated": {"slug": ".title | ascii_downcase"}}}}' >.config/gitkv/kv.json
END
  run_unit gitkv-mount@.service kv
  as ann gitkv -s kv put posts/1 '{"title": "Hi"}'
  run_unit gitkv-reactor@.service kv --once
  is "$(as ann jq -r .slug kv/posts/1)" hi
  has "$(run_unit gitkv-gc@.service kv)" Erased
  run ! run_unit gitkv-publisher@.service kv
  has "$output" GITKV_REDIS_URL
}

# completed SHELL LINE...: what each line is after a tab, in that shell, as ann.
completed() { as ann HOME=/mnt/ann PATH=/usr/bin zsh -s "$@" <"$BATS_TEST_DIRNAME/press_tab.zsh"; }

@test "bash and zsh complete commands, options, settings, paths and keys" {
  as ann HOME=/mnt/ann sh -e <<'END'
mkdir folder && touch rules.json && gitkv init && gitkv init other.git
for key in users/ann users/bob 'x $(date) y' time:12; do gitkv put "$key" 1; done
gitkv -s other.git put elsewhere 1
END
  # What is typed, and then the words that gitkv would get, with a ! where the cursor was.
  cat >cases <<'END'
unm|unmount|!
put a --if-a|put|a|--if-absent|!
mount -o ro,names=k|mount|-o|ro,names=keys|!
mount -o cache|mount|-o|cache_size=!
set a encrypt=of|set|a|encrypt=off|!
config lay|config|layout|!
mount fol|mount|folder/!
react rul|react|rules.json|!
get us|get|users/!
get users/b|get|users/bob|!
get time:|get|time:12|!
rm x|rm|x $(date) y|!
-s ~/other.git get e|-s|/mnt/ann/other.git|get|elsewhere|!
put users/ann u|put|users/ann|u!
--nonsense g|--nonsense|g!
END
  mapfile -t typed < <(cut -d '|' -f 1 cases)
  for shell in bash zsh; do diff <(cut -d '|' -f 2- cases) <(completed $shell "${typed[@]}"); done
}
