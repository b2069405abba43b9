"""The protocol on OpenCL. Importing this package loads pyopencl, but no driver."""

import os

# Drivers cache builds themselves. pyopencl's own cache fails on a stale entry or a read-only
# home, and it reads this switch when it is first imported.
os.environ.setdefault("PYOPENCL_NO_CACHE", "1")
