# Measures a pull request against its base. Copy this to .github/workflows/, and gate.yaml to your repository's root.
# Replace OWNER/railgauge@main with the repository that holds railgauge, and a commit or tag of it. Its action.yml
# lists the inputs and outputs.
name: Guardrail gate

on:
  pull_request:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base

      # Both versions run on this one runner and take turns, so its speed cancels out.
      # Replace these two steps with whatever starts your guardrail. They are for one that is a JavaScript function.
      - uses: OWNER/railgauge/integrations/github-actions/setup@main
      - name: Start the guardrail before and after the change
        run: |
          npm ci
          npm ci --prefix base
          railgauge serve base/guardrail.js --port 9001 > old.log 2>&1 &
          railgauge serve guardrail.js --port 9002 > new.log 2>&1 &
          for port in 9001 9002; do
            curl --fail --silent --retry 60 --retry-delay 1 --retry-connrefused "http://127.0.0.1:$port/health"
          done

      - uses: OWNER/railgauge@main
        id: gate
        with:
          scenario: gate.yaml
          max-time: 10m

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.gate.outputs.folder != '' }}
        with:
          name: gate-run
          path: ${{ steps.gate.outputs.folder }}
