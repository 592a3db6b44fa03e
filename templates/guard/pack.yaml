description: Enforce the loop's rules with hooks
features: [guard, substitution]
