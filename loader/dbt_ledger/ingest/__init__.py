"""Load artifacts: one loop, in loop.py, fed by the modules of sources/."""
