description: Check outgoing commits for secrets and internal details before a push
features: [release-gate]
unavailable:
  global: Its pattern list and pre-push hook belong to one repo. Install this pack in each repo that needs it.
