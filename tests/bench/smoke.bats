# The benchmark still runs, at a size whose figures mean nothing.

load ../support/common

@test "every case runs, and replaces its own table in the page" {
  printf '%s\n' '# Page' '<!-- bench: mount -->' 'stale' '<!-- end -->' '<!-- bench: other -->' 'kept' '<!-- end -->' >page.md
  TMPDIR=$HOME "$BATS_TEST_DIRNAME/run" --shrink=1000 --rounds=1 --write=page.md 3>&-
  cases=("$BATS_TEST_DIRNAME"/cases/*.bash)
  is "$(grep -c '^| Work |' page.md)" ${#cases[@]}
  is "$(grep -x -e stale -e kept page.md)" kept
  has "$(<page.svg)" 'Overwrite, packed / rclone'
}

@test "a row says whether its goal is met, whichever way its unit runs" {
  printf '%s\t%s\t%s\t%s\t%s\t%s\n' a files/s 12345 peer 1000 10 b s 0.5 peer 1 3 c B 1500000 '' '' 2e6 d s 0.02 '' '' '' >rows
  is "$(awk -f "$BATS_TEST_DIRNAME/table.awk" rows | tail -n 4)" "\
| a | 12,300 files/s | peer: 1,000 files/s | 12.3 | 10 | yes |
| b | 500 ms | peer: 1 s | 2 | 3 | **no** |
| c | 1.5 MB |  |  | ≤ 2 MB | yes |
| d | 20 ms |  |  |  |  |"
}
