import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sme.linalg import chebyshev


def run(recurrence, points):
    x = y = np.zeros_like(points)
    for a, b, c, d in recurrence:
        x, y = (a * points + b) * x + c * y + d, x
    return x


@given(st.floats(0.01, 48), st.floats(0.01, 3), st.floats(-11, -3))
def test_the_exponential_is_accurate_relative_to_each_value(reach, radius, digits):
    points = np.linspace(-reach, reach, 201)
    found = run(chebyshev.exponential(1, reach, min(radius, reach), 10**digits), points)
    assert (np.abs(found - np.exp(points)) <= 10**digits * np.exp(np.abs(points))).all()


@given(st.floats(-50, 50), st.floats(0.1, 100), st.floats(-11, -2))
def test_a_series_keeps_its_tolerance_between_the_samples(low, width, digits):
    interval, points = (low, low + width), np.linspace(low, low + width, 1001)
    series = chebyshev.approximate(np.sin, interval, 10**digits)
    found = run(chebyshev.clenshaw(series, interval), points)
    assert np.abs(found - np.sin(points)).max() <= 1.5 * 10**digits
