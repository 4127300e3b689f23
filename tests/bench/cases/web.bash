# The web client with an empty cache, where each request to the GitHub double takes 20 ms.

support=$(dirname "${BASH_SOURCE[0]}")/../..
# shellcheck source=tests/support/github.bash
source "$support/support/github.bash"
# shellcheck source=tests/web/web.bash
source "$support/web/web.bash"

revisions=$(scaled 128 2)
github_store public
on m put flag on
grow_log "$revisions"
start_gateway BRANCH_MINUTES=5
trap 'stop_gateway; finish' EXIT
github_fault all '{delay: 20}'

# read_flag SERIES [GATEWAY]
read_flag() {
  local seconds
  seconds=$(WORKER=${2:-} js <<<"
    const start = performance.now();
    is(await text(open(), 'flag'), 'on');
    console.log((performance.now() - start) / 1000);")
  sample "$1" "$seconds"
}

read_flag first "$WORKER"
for _ in $(rounds 3); do
  read_flag gateway "$WORKER"
  read_flag raw
done

what="A new page's first \`get\`, of a key that changed $revisions revisions ago"
versus "$what, through the gateway" s gateway "the same client with no gateway" raw
figure "The same while the gateway's cache is empty too" s first
