name: Set up railgauge
description: >-
  Puts the `railgauge` command on the PATH of the steps that follow, for commands such as `serve` and
  `gate --save-baseline`. It leaves the job's Node version as it is. The gate action does not need it.

runs:
  using: composite
  steps:
    - name: Install railgauge
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../../../scripts/action/install.sh" --add-to-path
