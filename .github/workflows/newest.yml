name: Verify the newest CLIs
on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:
permissions:
  contents: read

jobs:
  verify:
    strategy:
      fail-fast: false
      matrix:
        id: [claude, codex, gemini, grok, pi, omp, opencode, github-copilot, qwen]
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - uses: mamba-org/setup-micromamba@v2
      # The real CLIs run in user namespaces, which Ubuntu restricts.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: PATH="$PATH:$(dirname "$MAMBA_EXE")" deno task contracts ${{ matrix.id }} --latest
