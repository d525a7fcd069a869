"""Measuring the refresh rate, against modelled screens on a virtual clock."""

import math

import numpy as np
import pytest

from tripletlab.devices.monitor.window import Refresh


class ModelledScreen:
    def __init__(self, rate, jitter=0.0002, misses=0.0):
        self.rate, self.jitter, self.misses = rate, jitter, misses
        self.time, self.random = 0.0, np.random.default_rng(0)

    def flip(self):
        self.time += 0.001
        if self.rate:
            missed = self.random.random() < self.misses
            self.time = (math.ceil(self.time * self.rate) + missed) / self.rate
        self.time += self.jitter * self.random.random()

    def sleep(self, seconds):
        self.time += seconds

    def measure(self):
        return Refresh(self.flip, lambda: self.time, self.sleep)


@pytest.mark.parametrize("rate", [30, 59.94, 60, 75, 144, 240])
@pytest.mark.parametrize("misses", [0, 0.1])
def test_the_rate_of_a_screen_is_measured(rate, misses):
    refresh = ModelledScreen(rate, misses=misses).measure()
    assert refresh.synchronised
    assert refresh.rate == pytest.approx(rate, rel=0.002)


@pytest.mark.parametrize(
    ("flips", "nominal", "rate"),
    [(29.97, 60, 59.94), (48, 144, 144), (59.94, 59, 59.94), (60, 0, 60), (None, 120, 60)],
)
def test_flips_that_all_miss_a_refresh_are_not_taken_for_a_slow_screen(flips, nominal, rate):
    assert ModelledScreen(flips).measure().screen_rate(nominal) == pytest.approx(rate, rel=0.002)


def test_a_steady_flip_that_does_not_wait_is_not_taken_for_a_refresh(caplog):
    screen = ModelledScreen(None, jitter=0)
    refresh = screen.measure()

    times = [refresh.flip() for _ in range(61)]
    screen.sleep(2.5 / 60)
    late = refresh.flip()

    assert (refresh.synchronised, refresh.rate) == (False, 60)
    assert "vertical sync" in caplog.text
    np.testing.assert_allclose(np.diff(times), 1 / 60)
    assert late - times[-1] == pytest.approx(3 / 60)
