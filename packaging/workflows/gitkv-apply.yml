# Applies one batch of writes, for a writer who may dispatch workflows but not push.
name: gitkv apply

on:
  workflow_dispatch:
    inputs:
      batch:
        description: The writes, as JSON
        required: true
        type: string

permissions:
  contents: write

# There is no concurrency group, because one would cancel waiting runs. Runs may overlap and start in any order.
jobs:
  apply:
    runs-on: ${{ vars.GITKV_RUNNER || 'ubuntu-24.04' }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          sparse-checkout: .github/gitkv
          persist-credentials: false
      - uses: ./.github/gitkv
      # The batch is read from the event's file. In a script or in env, it would be printed in the log.
      - name: Apply the batch
        shell: bash
        run: jq -j .inputs.batch "$GITHUB_EVENT_PATH" | gitkv publisher - --timeout 2m
        env:
          GITKV_STORE: ${{ github.server_url }}/${{ github.repository }}.git
          GITKV_TOKEN: ${{ github.token }}
