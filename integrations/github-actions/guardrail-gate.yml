# Copy this to .github/workflows/, and gate.yaml to your repository's root. docs/ci.md explains the rules.
# It expects railgauge among your devDependencies.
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
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci

      # Both versions run on this one runner and take turns, so its speed cancels out.
      # Replace these lines with whatever starts your guardrail.
      - name: Start the guardrail before and after the change
        run: |
          npm ci --prefix base
          npx --no railgauge serve base/guardrail.js --port 9001 > before.log 2>&1 &
          npx --no railgauge serve guardrail.js --port 9002 > after.log 2>&1 &
          for port in 9001 9002; do
            curl --fail --silent --retry 60 --retry-delay 1 --retry-connrefused "http://127.0.0.1:$port/health"
          done

      - name: Measure and gate
        run: npx --no railgauge run gate.yaml --gate --max-time 10m --out gate-run

      - name: Show the result on the run's page
        if: ${{ !cancelled() && hashFiles('gate-run/gate.md') != '' }}
        run: cat gate-run/gate.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gate-run
          path: gate-run
