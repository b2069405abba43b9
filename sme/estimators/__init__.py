"""The mathematics, on symmetric matrices. Nothing here knows a device, a file or a label."""
