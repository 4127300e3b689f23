name: Set up gitkv
description: Builds gitkv from the source beside this file, unless that build is cached, and puts it on the path.

runs:
  using: composite
  steps:
    - name: Install the libraries, and name the build
      id: build
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/source"
        bash packaging/require packaging/packages.txt
        digest=$({ git rev-parse HEAD:./ && cat /etc/os-release && uname -m; } | sha256sum)
        echo "key=gitkv-${digest%% *}" >>"$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/gitkv" >>"$GITHUB_PATH"
    - uses: actions/cache/restore@v4
      id: cached
      with:
        path: ${{ runner.temp }}/gitkv
        key: ${{ steps.build.outputs.key }}
    - name: Build
      if: steps.cached.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/source"
        chmod +x packaging/build packaging/require
        packaging/build
        install -D -s build/gitkv "$RUNNER_TEMP/gitkv/gitkv"
    # Saved at once, since the job may run for hours, or fail.
    - uses: actions/cache/save@v4
      if: steps.cached.outputs.cache-hit != 'true'
      with:
        path: ${{ runner.temp }}/gitkv
        key: ${{ steps.build.outputs.key }}
