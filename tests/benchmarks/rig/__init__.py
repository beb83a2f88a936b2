"""What the benchmarks share: seeded sites, load over HTTP and websockets, metering and tables."""
