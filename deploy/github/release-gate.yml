# Copy this file to .github/workflows/, and gate.args to the root of your repository. See docs/integrations.md.
name: Release gate

on: pull_request

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install rocserve
        run: pip install "${SOURCE:?Set the variable ROCSERVE_SOURCE to the git+https URL of rocserve}"
        env:
          SOURCE: ${{ vars.ROCSERVE_SOURCE }}

      # Add your step here: it writes holdout.csv, with the labels and both models' scores.

      - name: Gate
        run: >-
          rocserve report holdout.csv @gate.args --require non_inferior
          --output report.html --format md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report.html
