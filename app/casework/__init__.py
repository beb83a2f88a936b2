"""The product: rules, storage and the event feed, with no GraphQL in it."""
