# Logs the changes that were made by hand, and erases expired records and old history.
name: gitkv gc

on:
  schedule:
    - cron: 23 0 * * *
  workflow_dispatch:
  # So that the build is in the cache before the first write needs it.
  push:
    paths: [.github/gitkv/**]

permissions:
  contents: write

concurrency: gitkv-gc

jobs:
  gc:
    runs-on: ${{ vars.GITKV_RUNNER || 'ubuntu-24.04' }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          sparse-checkout: .github/gitkv
          persist-credentials: false
      - uses: ./.github/gitkv
      - name: Collect garbage
        shell: bash
        run: |
          gitkv sync --timeout 10m
          gitkv gc
        env:
          GITKV_STORE: ${{ github.server_url }}/${{ github.repository }}.git
          GITKV_TOKEN: ${{ github.token }}
