"""Strawberry types and thin resolvers."""
