description: Turn a spec into a plan, parallel tasks and an evaluation, in at most three rounds
features: [sprint, substitution]
creates: [.sprint/]
start: type {{invoke sprint}} <what you want built>
