// How to make each real client do the same thing, for the tests that all of them have to pass.

export const HABITS = {
  claude: {
    /** Arguments that let a session edit, run commands and run our hooks. */
    allowAll: ["--permission-mode", "acceptEdits", "--allowedTools=Bash"],
    /** What shows, in the tools of a request, that the model can edit. */
    editTool: '"name":"Edit"',
    cheapModel: "haiku",
    route: { model: "haiku", effort: "high" },
    /** What a person sends to start the goal workflow. */
    startGoal: (argument) => ({ prompt: `/goal ${argument}` }),
  },
  codex: {
    allowAll: ["--dangerously-bypass-hook-trust", "-c", "sandbox_workspace_write.network_access=true"],
    editTool: "apply_patch",
    cheapModel: "gpt-6-luna",
    route: { model: "gpt-6-luna", effort: "high" },
    startGoal: (argument) => ({ prompt: `$domestique-goal ${argument}` }),
  },
  copilot: {
    allowAll: ["--allow-all-tools"],
    editTool: '"name":"edit"',
    cheapModel: "claude-haiku-5.5",
    route: { model: "gpt-6.1-sol", effort: "high" },
    // It has no `startGoal`: only its interactive screen expands a skill's name.
  },
  opencode: {
    allowAll: [],
    editTool: '"name":"edit"',
    route: { model: "mock/strong", effort: "high" },
    startGoal: (argument) => ({ prompt: argument, args: ["--command", "domestique-goal"] }),
  },
};

/** The longest line of an installed prompt that has nothing in it for a client to expand or a file format to escape. */
export function lineOf(text) {
  const body = text.split(/^---$|"""$/m).findLast((part) => part.trim());
  return body.match(/^[^$\\\n]+$/gm).sort((a, b) => b.length - a.length)[0];
}

/** A script in which the main session starts each role in turn, and each subagent follows `steps`. */
export function delegating(roles, steps = []) {
  return ({ subagent }) => (subagent ? steps : roles.map((role) => ({ delegate: role, prompt: `Task for ${role}.` })));
}

export function requestOf(role, requests) {
  return requests.findLast(({ subagent, text }) => subagent && text.includes(`Task for ${role}.`));
}
