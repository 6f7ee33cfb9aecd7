name: Publish
on:
  push:
    tags: ["v*"]

jobs:
  publish:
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
      - name: The tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(deno run -A cli.ts --version)"
      - run: deno task test
      - run: deno publish
