/** GraphiQL's first tabs. Each runs as it stands, for any case worker. */
export const EXAMPLES = [
  `# Each operation needs a token, under Headers.
# The demo fills it in. Elsewhere, make one:
#   casework token NAME --role case_worker
query MostUrgent {
  tasks(filter: { status: [PENDING] }, first: 5) {
    totalCount
    nodes {
      id
      name
      statutoryDeadline
      availableActions
    }
  }
}
`,
  `# This really claims a task.
# A refusal comes back as data, in \`error\`.
mutation TakeNextTask {
  claimNextTask(input: {}) {
    error {
      code
      message
    }
    task {
      name
      slas {
        deadline
        rule
      }
    }
  }
}
`,
  `# The first message is the whole window.
# Claim a task in the console to get the next.
subscription WatchInbox {
  inboxUpdated(first: 10) {
    totalCount
    ids
    changed {
      name
      status
    }
  }
}
`,
];
