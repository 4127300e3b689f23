load system

@test "the library's own tests pass" {
  library-tests
}

@test "the example builds against the library in any prefix, and shares a store with a mount" {
  cmake --install "$BUILD" --prefix "$HOME/my prefix"
  is "$(cd 'my prefix/include' && find . -type f)" ./gitkv/gitkv.h
  run ! grep -vE '^[0-9a-f]+ . (gitkv::Database::|typeinfo .*gitkv::Failure)' \
    <(nm -DC --defined-only my\ prefix/lib*/libgitkv.so)
  grep -qF "ExecStart=\"$HOME/my prefix/bin/gitkv\" gc" my\ prefix/share/systemd/user/gitkv-gc@.service
  [[ -x 'my prefix/sbin/mount.gitkv' ]]

  cmake -S my\ prefix/share/doc/gitkv/example -B example -DCMAKE_PREFIX_PATH="$HOME/my prefix"
  cmake --build example
  mount_on m
  is "$(GITKV_STATE_DIR=state-m example/transfer "$STORE" ann bob 30)" $'accounts/ann 70\naccounts/bob 130'
  holds m/accounts/bob 130
  run -1 example/transfer "$STORE" ann bob 71
  is "$output" 'ann has too few points'
  is "$(fresh get accounts/ann)" 70
}
