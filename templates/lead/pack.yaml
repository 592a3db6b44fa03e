description: Lead specialist subagents from Claude Code, with Codex as an outside reviewer
features: [lead, substitution]
clients: [claude]
start: type {{invoke task}} <what you want done>
