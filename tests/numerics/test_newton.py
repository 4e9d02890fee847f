import math

import numpy as np

from ecots.numerics.optimisers import minimise


def valley(point):
    return 50 * (20 * (point[1] - point[0] ** 2) ** 2 + (0.8 - point[0]) ** 2)


def test_finds_the_bottom_of_a_curved_valley():
    start = np.array([-0.5, 0.9])
    assert minimise(valley, start, tolerance=1e-4).value < 1e-5
    np.testing.assert_allclose(minimise(valley, start, tolerance=1e-7).point, [0.8, 0.64], atol=1e-4)


def test_stays_inside_the_allowed_region():
    found = minimise(lambda point: -100 * point[0] if point[0] < 1 else math.inf, np.zeros(1))
    assert 0.999 < found.point[0] < 1


def test_gives_up_only_on_a_target_out_of_reach():
    def bowl(point):
        return 10 + 100 * (point[0] - 0.1) ** 2

    assert minimise(bowl, np.zeros(1), must_reach=5).abandoned
    assert not minimise(bowl, np.zeros(1), must_reach=10.01).abandoned
