"""The parts of `working_day.py`."""
