description: Keep a work journal in sessions/, so that each session starts where the last one stopped
features: [journal]
creates: ["sessions/????-??-??*.md"]
unavailable:
  global: Journals belong to one repo. Install this pack in each repo that keeps them.
