description: Plan, implement one task at a time, and have each reviewed independently
default: true
creates: ["docs/plans/*.local.md"]
start: ask for a change, or plan one with {{invoke decompose}} <what you want built>
