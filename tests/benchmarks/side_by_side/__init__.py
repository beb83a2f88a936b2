"""The parts of `peers.py`: the sides, the work that they are given, and the report."""
