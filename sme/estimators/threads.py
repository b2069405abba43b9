"""Moved to sme.backends.threads."""

from sme.backends.threads import serial_blas as serial_blas
