load ../support/common

@test "the README's transcript is what happens" {
  local line
  # shellcheck disable=SC2016
  sed -n '/^```console/,/^```$/p' "$BATS_TEST_DIRNAME/../../README.md" | sed '1d;$d' >transcript
  (($(wc -l <transcript) > 10))
  gitkv mount ~/kv
  while IFS= read -r line <&4; do
    [[ $line == '$ '* ]] || continue
    echo "$line"
    eval "${line#$ }"
  done 4<transcript >actual
  diff transcript actual
}
