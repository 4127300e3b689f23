# Drives the stand-in for GitHub in github/. Load it after common.bash.

GITHUB_DOUBLE=$(dirname "${BASH_SOURCE[0]}")/github

# start_github: starts it with no repositories, and makes gh: mean it. The tokens are read-token, push-token,
# actions-token and admin-token, all of the user ann. It sets $GITHUB, $GITHUB_API, $CDN and $GATEWAY to its URLs.
# shellcheck disable=SC2034
start_github() {
  mkdir -p "$HOME"/github/{tokens,faults,frozen,dispatches}
  : >"$HOME/github/requests"
  github_token read-token read
  github_token push-token read push
  github_token actions-token actions
  github_token admin-token read push actions admin
  background node "$GITHUB_DOUBLE/main.js" "$HOME/github"
  disown
  eventually test -e "$HOME/github/urls"
  read -r GITHUB CDN GATEWAY <"$HOME/github/urls"
  GITHUB_API=$GITHUB/api/v3
  export GITKV_GITHUB_URL=$GITHUB
}

# serve_github [private|public]: also makes the empty repository ann/store, and points $STORE, $REPO and $GITKV_TOKEN at it.
# shellcheck disable=SC2034
serve_github() {
  start_github
  github_api POST /user/repos "{\"name\": \"store\", \"private\": $([[ ${1:-} == public ]] && echo false || echo true)}" >/dev/null
  github_forget_requests
  STORE=$GITHUB/ann/store.git
  REPO=$(github_path ann/store)
  export GITKV_TOKEN=push-token
}

# github_token NAME RIGHT...: see github/tokens.js.
github_token() { echo "${*:2}" >"$HOME/github/tokens/$1"; }

# github_api METHOD PATH [JSON]: as admin-token, or $TOKEN. It prints the answer, and fails if that is an error.
github_api() {
  curl -sSL --fail-with-body -X "$1" -H "Authorization: Bearer ${TOKEN:-admin-token}" ${3:+--data-binary "$3"} "$GITHUB_API$2"
}

# github_path OWNER/NAME: the bare repository.
github_path() { echo "$HOME/github/repositories/$1.git"; }

# github_facts OWNER/NAME JQ_OBJECT: sets any that github/routes/ read, as in '{private: false, issues: 2}'.
github_facts() {
  local file
  file=$(github_path "$1")/github.json
  jq ". + $2" "$file" >"$file.new" && mv "$file.new" "$file"
}

# github_fault SERVICE [JQ_OBJECT]: sets its faults, as in `github_fault origin '{down: true}'`, or clears them. See
# github/faults.js.
github_fault() { jq -n "${2:-{\}}" >"$HOME/github/fault" && mv "$HOME/github/fault" "$HOME/github/faults/$1"; }

# github_freeze raw|cdn|gateway: it goes on serving the branches of $REPO as they are now, until github_thaw.
github_freeze() { in_repo show-ref >"$HOME/github/frozen/$1"; }
github_thaw() { rm "$HOME/github/frozen/$1"; }

# github_requests SERVICE [JQ_CONDITION]: how many it has had. Each has a method, path, query, token and, on an API, body.
github_requests() { jq -s "map(select(.service == \"$1\" and (${2:-true}))) | length" "$HOME/github/requests"; }
github_forget_requests() { : >"$HOME/github/requests"; }

# Fails unless all the API requests so far follow GitHub's published descriptions.
github_requests_conform() { node "$GITHUB_DOUBLE/conformance.js" "$HOME/github"; }
