# gitkv rotate, run to its end.

load move

setup() {
  common_setup
  serve_github
  on m init >/dev/null
  on m put greeting hello
}

leak_and_purge() { on m put leaked hunter2 && on m rm leaked && on m purge leaked >/dev/null; }

@test "a purged value is absent from the new repository, and all else is there" {
  on m put greeting again --ttl 7d
  leak_and_purge
  branch_by_hand trunk code
  in_repo tag -am Release v1 trunk
  printf edited | put_by_hand '"by hand"'
  github_api PATCH /repos/ann/store '{"default_branch": "trunk", "private": false, "description": "Ours"}'
  github_facts ann/store '{variables: {GITKV_RUNNER: "mine"}, topics: ["kv"], homepage: "here", has_wiki: false}'
  before=$(refs_in "$REPO" | grep -v gitkv)

  run -0 as_admin fresh rotate
  has "$output" 'The old repository is ann/store-old-'
  run ! in_repo cat-file -e "$(blob_of hunter2)"
  git -C "$(old_repository)" cat-file -e "$(blob_of hunter2)"
  repo_is_sound
  is "$(refs_in "$REPO" | grep -v heads/gitkv)" "$before"
  is "$(in_repo symbolic-ref HEAD)" refs/heads/trunk
  is "$(fact store '[.private, .description, .variables.GITKV_RUNNER] | join(" ")')" 'false Ours mine'
  is "$(fact store '[.topics[], .homepage, .has_wiki] | join(" ")')" 'kv here false'
  is "$(github_requests rest '.method == "DELETE"')" 0
  is "$(github_requests rest '.body == "{\"archived\":true}" and (.path | contains("-old-"))')" 1

  on m put greeting after
  on m sync
  is "$(fresh get 'by hand') $(fresh get greeting) $(fresh get greeting --at r2)" 'edited after hello'

  # The old one can't be brought back to life by mistake.
  old=$(basename "$(old_repository)")
  STORE=gh:ann/$old run -3 as_admin fresh rotate --abort
  has "$output" 'gitkv -s gh:ann/store rotate'
}

@test "an encrypted, packed store rotates without its password, and --delete-old leaves one repository" {
  on m config layout packed
  GITKV_NEW_PASSWORD='correct horse' on m passwd
  GITKV_PASSWORD='correct horse' on m put pin 1234
  keys=$(in_repo rev-parse gitkv-keys)
  run -0 as_admin fresh rotate --delete-old --json
  is "$(jq .deleted <<<"$output")" true
  is "$(repositories) $(fact store .private) $(in_repo rev-parse gitkv-keys)" "store.git true $keys"
  is "$(GITKV_PASSWORD='correct horse' fresh get pin)" 1234
}

@test "what a copy would lose stops it unless forced, and --dry-run changes nothing" {
  before=$(refs_in "$REPO")
  run -0 as_admin on m rotate --dry-run
  has "$output" 'Copy 5 refs to a new private repository, with the default branch main'
  github_facts ann/store '{issues: 1, releases: 2, forks: 3, secrets: 1}'
  run -3 as_admin on m rotate --dry-run
  has "$output" 'The new repository would lack releases'
  is "$(github_requests rest '.method != "GET"')" 0
  run -3 as_admin on m rotate
  has "$output" 'would lack issues or pull requests, releases, forks, the secret SECRET_1; add --force'
  is "$(refs_in "$REPO") $(repositories)" "$before store.git"
  as_admin on m rotate --force
  is "$(fact store '.issues // 0')" 0
}

@test "a wiki, LFS files, Discussions and all else that isn't in a branch count as losses" {
  losses() { as_admin on m rotate --dry-run --json | jq -r '[.losses[].what] | join(", ")'; }
  lfs_pointer | on m put 'only a value'
  is "$(losses)" ''
  git init -q --bare "$REPO/wiki.git"
  branch_by_hand master page "$REPO/wiki.git"
  older=$(branch_by_hand code "$(lfs_pointer)")
  in_repo update-ref refs/heads/code "$(in_repo commit-tree -m 'Remove it' -p "$older" 'main^{tree}')"
  in_repo update-ref refs/pull/1/head main
  in_repo update-ref refs/remotes/origin/x main
  github_facts ann/store '{has_discussions: true}'
  is "$(losses)" 'a wiki, Discussions, refs like refs/remotes/origin/x, Git LFS files'
  run -3 as_admin on m rotate --delete-old
  is "$(repositories)" store.git

  github_facts ann/store '{comments: 1, milestones: 1, advisories: 1, collaborators: 1, invitations: 1, teams: 1, keys: 1,
    hooks: 1, protected: 1, rulesets: 1, environments: 1, runners: 1, dependabot: 1, codespaces: 1, has_pages: true,
    stars: 1, fork: true}'
  is "$(losses | tr , '\n' | wc -l)" 21
  is "$(find state-m -name 'tmp-*')" ''
}

@test "a secret that is given goes to the new repository, sealed, and the requests are as GitHub describes them" {
  github_facts ann/store '{secrets: 1, variables: {A: "b"}, topics: ["kv"], has_issues: false}'
  run -2 as_admin on m rotate --secret SECRET_1
  run -2 as_admin on m rotate --secret SECRET_1=swordfish
  [[ $output != *swordfish* ]]
  SECRET_1=swordfish as_admin on m rotate --secret SECRET_1 --delete-old
  is "$(fact store .sealed.SECRET_1 | base64 -d | wc -c)" $((48 + 9))
  run ! grep -r -e swordfish -e "$(printf swordfish | base64)" github/requests state-m
  github_requests_conform
}

@test "a token that may not rename, a former name and another host are refused before any freeze" {
  before=$(refs_in "$REPO")
  run -3 on m rotate --force
  has "$output" 'needs a token that may create and rename'
  GITKV_GITHUB_URL='' run -3 on m rotate
  has "$output" 'only a store on GitHub or on this machine'
  github_api PATCH /repos/ann/store '{"name": "renamed"}'
  run -3 as_admin on m rotate
  has "$output" 'ann/store is now ann/renamed'
  is "$(refs_in "$(github_path ann/renamed)")" "$before"
}

@test "a local store is repacked and pruned" {
  STORE=$HOME/local.git REPO=$HOME/local.git
  on m init
  on m put greeting hello
  garbage=$(head -c 100000 /dev/urandom | in_repo hash-object -w --stdin)
  on m rotate --dry-run
  in_repo cat-file -e "$garbage"
  run -0 on m rotate --json
  (($(jq '.bytes_before - .bytes_after' <<<"$output") > 100000))
  run ! in_repo cat-file -e "$garbage"
  is "$(fresh get greeting)" hello
}

@test "the scheduled rotation is off without its token, and hands that on" {
  git clone -q --single-branch "$REPO" clone
  gitkv workflows clone --source "$BATS_TEST_DIRNAME/../.."
  workflow=clone/.github/workflows/gitkv-rotate.yml
  is "$(yq -r '.jobs.rotate.env.IS_ON' $workflow)" "\${{ secrets.GITKV_ROTATION_TOKEN != '' }}"
  is "$(yq -r '[.jobs.rotate.steps[].if] | unique[]' $workflow)" "env.IS_ON == 'true'"
  GITKV_STORE=$STORE GITKV_TOKEN=admin-token GITKV_ROTATION_TOKEN=admin-token GITKV_REDIS_URL='' DELETE_OLD=true \
    bash -euo pipefail -c "$(yq -r '.jobs.rotate.steps[-1].run' $workflow)"
  is "$(repositories) $(fact store '.sealed | keys[]')" 'store.git GITKV_ROTATION_TOKEN'
}
