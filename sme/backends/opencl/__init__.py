"""The protocol on OpenCL. Importing this package loads pyopencl, but no driver."""

import os

# pyopencl's own caches fail on a stale lock or a read-only home, so `programs` keeps the builds.
# pyopencl reads this switch when it is first imported.
os.environ.setdefault("PYOPENCL_NO_CACHE", "1")
