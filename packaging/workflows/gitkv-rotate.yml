# Moves the store to a new repository each month, to shed erased data. It does nothing until the repository has the
# secret GITKV_ROTATION_TOKEN: a token that may create and rename the owner's repositories, and push workflows.
#
# The old repository is archived, or deleted if the variable GITKV_DELETE_OLD is true.
name: gitkv rotate

on:
  schedule:
    - cron: 47 2 1 * *
  workflow_dispatch:

permissions:
  contents: read

concurrency: gitkv-rotate

jobs:
  rotate:
    runs-on: ${{ vars.GITKV_RUNNER || 'ubuntu-24.04' }}
    timeout-minutes: 355
    env:
      IS_ON: ${{ secrets.GITKV_ROTATION_TOKEN != '' }}
    steps:
      - uses: actions/checkout@v4
        if: env.IS_ON == 'true'
        with:
          sparse-checkout: .github/gitkv
          persist-credentials: false
      - uses: ./.github/gitkv
        if: env.IS_ON == 'true'
      - name: Rotate
        if: env.IS_ON == 'true'
        shell: bash
        # GitHub gives no secret back, so each that the new repository is to have must be named here.
        run: |
          options=(--secret GITKV_ROTATION_TOKEN)
          [[ -z $GITKV_REDIS_URL ]] || options+=(--secret GITKV_REDIS_URL)
          [[ $DELETE_OLD != true ]] || options+=(--delete-old)
          gitkv rotate --timeout 5h "${options[@]}"
        env:
          GITKV_STORE: ${{ github.server_url }}/${{ github.repository }}.git
          GITKV_GITHUB_URL: ${{ github.server_url }}
          GITKV_TOKEN: ${{ secrets.GITKV_ROTATION_TOKEN }}
          GITKV_ROTATION_TOKEN: ${{ secrets.GITKV_ROTATION_TOKEN }}
          GITKV_REDIS_URL: ${{ secrets.GITKV_REDIS_URL }}
          DELETE_OLD: ${{ vars.GITKV_DELETE_OLD }}
