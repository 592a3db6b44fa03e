description: Orchestrator-only mode, in which isolated workers write all the code
features: [fleet]
creates: [.domestique/jobs/]
start: type {{invoke fleet}} on
