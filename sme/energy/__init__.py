"""Energy to solution: sensors, power traces and the comparison of devices."""
