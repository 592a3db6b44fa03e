description: Enforce the loop's rules with hooks, in both clients
features: [guard, substitution]
