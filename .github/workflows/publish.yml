name: Publish
on:
  push:
    tags: ["v*"]

jobs:
  check:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - name: The tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(deno run -A cli.ts --version)"
      - run: deno task test
      - uses: mamba-org/setup-micromamba@v2
      # The real CLIs run in user namespaces, which Ubuntu restricts.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: PATH="$PATH:$(dirname "$MAMBA_EXE")" deno task runtimes

  # One job for each registry, so that one that failed can be run again alone.
  jsr:
    needs: check
    runs-on: ubuntu-latest
    permissions:
      contents: read
      # JSR signs in with this token, and records the provenance from it.
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - run: deno publish

  npm:
    needs: jsr
    runs-on: ubuntu-latest
    permissions:
      contents: read
      # So does npm, once the package names this workflow as its trusted publisher.
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: deno task pack
      - run: npm publish ./dist/*.tgz --access public
