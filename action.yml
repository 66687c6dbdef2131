name: railgauge gate
description: >-
  Measures a self-hosted LLM guardrail, holds its latency and accuracy to your limits, and writes the result to the job
  summary. The step fails unless the gate passes. It leaves the job's Node version and PATH as they are.
branding:
  icon: activity
  color: blue

inputs:
  scenario:
    description: The scenario file. The rules come from its gate block, from `baseline` and from `args`.
    required: true
  baseline:
    description: A baseline file or a stored run that this run must not be worse than, as with `--against`.
    default: ''
  inconclusive:
    description: >-
      `pass` or `fail`: how to end when there is too little evidence. By default the scenario decides, and if it does
      not, the step fails with exit code 4.
    default: ''
  max-time:
    description: Refuses a plan that is longer than this, such as `10m`, and stops a run that overruns it.
    default: ''
  args:
    description: >-
      Further flags of `railgauge run`, such as `--max p99=50ms --min tpr=90%`. Spaces and line breaks separate them.
      Put single or double quotes around a value that has spaces. No shell reads them, so `$`, `*` and `\` stay as typed.
    default: ''
  out:
    description: The run folder, which must be new or empty. By default it is a new one in the runner's temporary folder.
    default: ''
  working-directory:
    description: The folder that the gate runs in. The paths in the other inputs are relative to it.
    default: .
  job-summary:
    description: '`false` writes no job summary.'
    default: 'true'

outputs:
  decision:
    description: >-
      `pass`, `fail`, `inconclusive`, `not-valid` or `bad-input`. It is what the evidence showed, so it stays
      `inconclusive` when the input of that name lets the step pass.
    value: ${{ steps.gate.outputs.decision }}
  exit-code:
    description: 0 passed, 1 failed, 2 bad input, 3 the run is not valid, 4 inconclusive.
    value: ${{ steps.gate.outputs.exit-code }}
  folder:
    description: >-
      The absolute path of the run folder, with report.html, gate.json and junit.xml. Empty when nothing was measured.
    value: ${{ steps.gate.outputs.folder }}

runs:
  using: composite
  steps:
    - name: Install railgauge
      id: install
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action/install.sh"

    - name: Measure and gate
      id: gate
      shell: bash
      # Inputs are passed as variables. Written into the script, they would be run as code.
      env:
        INSTALLED_NODE: ${{ steps.install.outputs.node }}
        INSTALLED_ROOT: ${{ steps.install.outputs.root }}
        INPUT_SCENARIO: ${{ inputs.scenario }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_INCONCLUSIVE: ${{ inputs.inconclusive }}
        INPUT_MAX_TIME: ${{ inputs.max-time }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_JOB_SUMMARY: ${{ inputs.job-summary }}
      run: exec "$INSTALLED_NODE" "$INSTALLED_ROOT/scripts/action/gate.mjs"
