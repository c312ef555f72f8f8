name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        # Cargo cannot install from a shallow clone.
        with: {fetch-depth: 0}
      - run: rustup toolchain install 1.100 --component rustfmt,clippy && rustup default 1.100
      - uses: Swatinem/rust-cache@v2
      - uses: actions/setup-node@v4
        with: {node-version: 26}
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/install-tools
      - name: Let the tests' BIND use their temporary directories
        run: |
          echo '/dev/shm/zonewarden-bind-*/{,**} rwk,' | sudo tee -a /etc/apparmor.d/local/usr.sbin.named
          sudo apparmor_parser --replace /etc/apparmor.d/usr.sbin.named
      - run: .ci/run
      - run: make test-install

  # The tag vX.Y.Z publishes the image and the chart to this repository owner's container registry.
  publish:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
      - name: Name the release
        run: |
          version=${GITHUB_REF_NAME#v}
          grep -qxF "version = \"$version\"" Cargo.toml || { echo "Cargo.toml is not at $version"; exit 1; }
          echo "VERSION=$version" >>"$GITHUB_ENV"
          echo "OWNER=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" >>"$GITHUB_ENV"
      - name: Sign in
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      - name: Publish the image
        run: |
          docker build -f deploy/Dockerfile -t "$OWNER/zonewarden:$VERSION" .
          docker push "$OWNER/zonewarden:$VERSION"
      - name: Publish the chart, with that image as its default
        run: |
          yq -i '.image.repository = strenv(OWNER) + "/zonewarden"' deploy/chart/values.yaml
          helm package deploy/chart --version "$VERSION" --app-version "$VERSION"
          helm push "zonewarden-$VERSION.tgz" "oci://$OWNER/charts"
