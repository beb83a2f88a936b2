"""The parts of `width.py`: the operations and the commands that it times."""
