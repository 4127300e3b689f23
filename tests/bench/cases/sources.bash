# Cold reads through a mount, on the stand-in for GitHub, where every source takes 20 ms, and 1 s more on 5% of requests.

# shellcheck source=tests/support/github.bash
source "$(dirname "$0")/../support/github.bash"

reads=$(scaled 600 8) readers=4 slow=$(scaled 1000 50)

# read_share MACHINE READER: prints the seconds of each of that reader's reads.
read_share() {
  local key start value
  for key in $(seq "$2" "$readers" "$reads"); do
    start=$EPOCHREALTIME
    read -r value <"$1/k$key"
    echo "$start $EPOCHREALTIME"
    is "$value" "v$key"
  done | awk '{ print $2 - $1 }'
}

# read_all MACHINE: samples MACHINE-50, MACHINE-99 and MACHINE-requests.
read_all() {
  local reader processes=()
  github_forget_requests
  for reader in $(seq "$readers"); do
    read_share "$1" "$reader" >"times-$1-$reader" &
    processes+=($!)
  done
  for reader in "${processes[@]}"; do wait "$reader"; done
  sample "$1-requests" "$(calculate "$(wc -l <github/requests) / $reads")"
  sort -g "times-$1"-* >sorted
  sample "$1-50" "$(sed -n "$(((reads + 1) / 2))p" sorted)"
  sample "$1-99" "$(sed -n "$(((reads * 99 + 99) / 100))p" sorted)"
  unmount "$1"
}

serve_github public
on w init >/dev/null
on w config cdns "$(printf "$CDN/%s/{owner}/{repo}/{ref}/{path} " a b c)"
seq "$reads" | jq -c '{key: "k\(.)", value: "v\(.)\n"}' | on w import - >/dev/null
options=prefetch=0,max_age=1h
mount_on hedged $options
mount_on race $options,read=race
mount_on raw $options
on w config cdns off
on w config host git
mount_on git $options

github_fault all "{delay: 20, slow: $slow, share: 0.05}"
read_all hedged
read_all race
read_all git
for service in origin cdn; do github_fault $service '{down: true}'; done
read_all raw

versus "A cold read, 99th percentile" s hedged-99 "git alone" git-99 5
versus "A cold read, 99th percentile" s hedged-99 "raw URLs alone" raw-99 5
versus "A cold read, median" s hedged-50 "git alone" git-50
figure "Requests for each read" requests hedged-requests 1.3
figure "With \`read=race\`: 99th percentile" s race-99
figure "With \`read=race\`: requests for each read" requests race-requests
