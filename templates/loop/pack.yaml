description: Plan in beads, implement one task at a time, and have each reviewed independently
default: true
