description: Keep AGENTS.md and CLAUDE.md identical, starting from a contract template
features: [parity]
unavailable:
  guest: It edits AGENTS.md and CLAUDE.md, which a guest leaves alone. Install it with --no-guest in a repo of your own.
  global: It compares two files in one repo. Install this pack in each repo that needs it.
