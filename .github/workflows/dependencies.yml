name: Dependencies

on:
  # An advisory can appear with no change here.
  schedule:
    - cron: "23 5 * * 1"
  push:
    branches: ["**"]
    paths: [Cargo.lock, deny.toml, .github/workflows/dependencies.yml]
  pull_request:
    paths: [Cargo.lock, deny.toml, .github/workflows/dependencies.yml]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  deny:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: cargo install --locked cargo-deny --version '^0.19'
      - run: cargo deny --locked check
