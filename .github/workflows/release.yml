name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  build:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - name: Check the tag against package.json
        run: |
          version=$(node -p 'require("./package.json").version')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but package.json says $version. Tag v$version instead."
            exit 1
          fi
      - name: Build
        run: |
          npm ci
          npm run release -- --out dist/release --base-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/latest/download"
          # The binary updates from the latest release, but each installer installs the release that it is in.
          sed -i "/^ *RELEASE_URL=/s#/latest/download#/download/$GITHUB_REF_NAME#" dist/release/install.sh
          npm pack --pack-destination dist/release
          cp LICENSE dist/npm/THIRD-PARTY-NOTICES.txt dist/release
      - uses: actions/upload-artifact@v7
        with:
          name: release
          path: dist/release

  scenarios:
    needs: build
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    strategy:
      matrix:
        include:
          - { os: macos-latest, target: darwin-arm64 }
          - { os: macos-15-intel, target: darwin-x64 }
          - { os: ubuntu-24.04-arm, target: linux-arm64 }
          - { os: ubuntu-latest, target: linux-x64 }
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - uses: actions/download-artifact@v8
        with:
          name: release
          path: release
      - name: Install the sandbox
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap socat
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run the main scenarios on the binary that will be published
        env:
          DOMESTIQUE_TEST_BINARY: ${{ runner.temp }}/domestique
        run: |
          npm ci
          gunzip -c release/domestique-${{ matrix.target }}.gz >"$DOMESTIQUE_TEST_BINARY"
          chmod +x "$DOMESTIQUE_TEST_BINARY"
          if [ "$RUNNER_OS" = macOS ]; then codesign --verify --verbose "$DOMESTIQUE_TEST_BINARY"; fi
          npm run test:scenarios
          npx vitest run test/agents/policy.test.ts

  publish:
    needs: [check, scenarios]
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: release
          path: dist/release
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          # A pre-release is never "latest", so no update picks it up.
          case $GITHUB_REF_NAME in *-*) prerelease=true ;; *) prerelease=false ;; esac
          gh release create "$GITHUB_REF_NAME" dist/release/* --verify-tag --generate-notes --prerelease="$prerelease"
