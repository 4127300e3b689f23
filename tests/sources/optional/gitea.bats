# The main flows against a real Gitea, which must be on PATH. tests/run leaves this file out; docs/github.md says how to
# run it.

load ../../support/common

setup() {
  GITKV_BUILD=${GITKV_BUILD:-$BATS_TEST_DIRNAME/../../../build} common_setup
  local port
  port=$(node -e 'const s = require("net").createServer().listen(0, "127.0.0.1", () => s.close(console.log(String(s.address().port))))')
  GITEA=http://127.0.0.1:$port
  export GITEA_WORK_DIR=$HOME/gitea
  mkdir -p gitea/custom/conf
  cat >gitea/custom/conf/app.ini <<INI
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $port
ROOT_URL = $GITEA/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
INI
  {
    gitea migrate
    gitea admin user create --username ann --random-password --email ann@example.invalid --must-change-password=false
  } >gitea.log
  GITKV_TOKEN=$(gitea admin user generate-access-token --username ann --scopes all --raw | tail -n 1)
  export GITKV_TOKEN
  background gitea web >>gitea.log
  disown
  PATIENCE=120 eventually curl -sf "$GITEA/api/healthz"
}

# new_store NAME IS_PRIVATE
new_store() {
  curl -sS --fail-with-body -H "Authorization: token $GITKV_TOKEN" --json "{\"name\": \"$1\", \"private\": $2}" "$GITEA/api/v1/user/repos" >/dev/null
  export STORE=$GITEA/ann/$1.git
  on w init
  on w config host gitea
}

# raw_values MACHINE: how many values it has had from raw URLs.
raw_values() { on "$1" status --json | jq .sources.raw.values; }

@test "a private store: mounts, conditions, expiry and erasure, with values from raw URLs" {
  new_store private true
  mount_on m
  mount_on n read=race,prefetch=0
  head -c 300000 /dev/urandom | tee random >m/random
  echo hello >m/greeting
  gitkv -s m sync
  eventually holds n/greeting hello
  cmp n/random random
  is "$(curl -sf -u "ann:$GITKV_TOKEN" "$(getfattr --only-values -n user.gitkv.url n/greeting)")" hello
  is "$(on w incr counter) $(on r incr counter)" "1 2"
  on w put brief one --ttl 2d
  on w put brief two
  on w purge brief
  is "$(fresh log brief | wc -l)" 1
  on w rm greeting
  eventually test ! -e n/greeting
  # Git may win a race while Gitea is slow.
  by_raw() { on w put k "$RANDOM" && on r get k && (($(raw_values r) > 0)); }
  eventually by_raw
  GITKV_TOKEN='' run -3 fresh get k
}

@test "a public store is read with no token" {
  new_store public false
  on w put greeting hello
  unset GITKV_TOKEN
  mount_on m ro
  holds m/greeting hello
  is "$(curl -sf "$(getfattr --only-values -n user.gitkv.url m/greeting)")" hello
}
