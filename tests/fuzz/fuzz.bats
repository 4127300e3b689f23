load ../support/common

@test "every parser survives a short, seeded run of its fuzzer" {
  run -0 "$BATS_TEST_DIRNAME/run" -seed=1 -runs=1000
  is "$(grep -c '#1000.*DONE' <<<"$output")" 12
}
