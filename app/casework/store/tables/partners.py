"""Tables for API keys, webhooks and mail."""
