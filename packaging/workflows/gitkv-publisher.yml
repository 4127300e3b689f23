# Keeps `gitkv publisher` running. It needs the secret GITKV_REDIS_URL.
#
# GitHub's terms don't allow a hosted runner to be used as a server, so set the variable GITKV_RUNNER to the label of a
# self-hosted one.
name: gitkv publisher

on:
  schedule:
    - cron: 41 * * * *
  workflow_dispatch:

permissions:
  contents: write

# One run waits while another works, and takes over when that ends.
concurrency: gitkv-publisher

jobs:
  publish:
    runs-on: ${{ vars.GITKV_RUNNER || 'ubuntu-24.04' }}
    timeout-minutes: 355
    steps:
      - uses: actions/checkout@v4
        with:
          sparse-checkout: .github/gitkv
          persist-credentials: false
      - uses: ./.github/gitkv
      - name: Publish from Redis
        shell: bash
        run: gitkv publisher --timeout "$RUN_FOR"
        env:
          GITKV_STORE: ${{ github.server_url }}/${{ github.repository }}.git
          GITKV_TOKEN: ${{ github.token }}
          GITKV_REDIS_URL: ${{ secrets.GITKV_REDIS_URL }}
          RUN_FOR: ${{ vars.GITKV_RUN_FOR || '5h' }}
