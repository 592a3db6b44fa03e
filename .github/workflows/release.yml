name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: check
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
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
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          # A pre-release is never "latest", so no update picks it up.
          case $GITHUB_REF_NAME in *-*) prerelease=true ;; *) prerelease=false ;; esac
          gh release create "$GITHUB_REF_NAME" dist/release/* --verify-tag --generate-notes --prerelease="$prerelease"
