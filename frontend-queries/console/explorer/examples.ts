/** GraphiQL's first tabs. Each runs as it stands, for any case worker. */
export const EXAMPLES = [
  `# Every operation needs a token, in the Headers pane below. Make one with:
#   casework token YOUR_NAME --role case_worker
# The demo, or the console signed in on this tab, fills it in for you.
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
  `# This really claims a task. A refusal comes back as data, in \`error\`.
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
  `# The first message is the whole window. Claim a task in another browser tab to get the next.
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
