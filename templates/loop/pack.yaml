description: Plan, implement one task at a time, and have each reviewed independently
default: true
creates: ["docs/plans/*.md"]
