"""Queue summaries, workload and metrics."""
