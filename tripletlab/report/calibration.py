"""The page that shows a monitor's calibration."""

from pathlib import Path

import numpy as np

from tripletlab.devices.calibration.profile import Profile
from tripletlab.report.axis import Axis
from tripletlab.report.chart import Chart
from tripletlab.report.page import Block, Figure, Items, Section, write_page

TOLERANCE = 0.01
"""The share of the luminance range by which a verifying reading may miss."""
_SERIES = {"grey": 6, "red": 1, "green": 2, "blue": 0}


def profile_summary(profile: Profile) -> list[str]:
    across, down = profile.resolution
    lines = [
        f"{across} x {down} pixels, {profile.width_cm:g} cm wide, seen from "
        f"{profile.distance_cm:g} cm: {profile.pixels(1):.1f} pixels a degree at the centre."
    ]
    lines += [
        f"{channel.capitalize()}: {fit.darkest:.3g} to {fit.brightest:.4g} cd/m², "
        f"gamma {fit.gamma:.2f}."
        for channel, fit in profile.fits.items()
    ]
    if not profile.readings:
        lines.append("No luminance readings: good for sizes in degrees, but not for luminance.")
    elif profile.verification:
        error = profile.verification_error()
        verdict = "passed" if error <= TOLERANCE else "FAILED, so measure again"
        lines.append(
            f"Verification {verdict}: the largest error is {error:.1%} of the range "
            f"({TOLERANCE:.0%} is allowed)."
        )
    return lines


def write_calibration_page(profile: Profile, path: Path) -> Path:
    blocks: list[Block] = [Items(profile_summary(profile))]
    if profile.readings:
        blocks.append(_curves(profile))
    if profile.verification:
        blocks.append(_verification(profile))
    sections = [Section("Calibration", blocks)]
    return write_page(path, f"Monitor {profile.name}", sections, subtitle=profile.source)


def _curves(profile: Profile) -> Figure:
    brightest = max(fit.brightest for fit in profile.fits.values())
    chart = Chart(Axis.numeric("Level", [0, 255]), Axis.numeric("cd/m²", [0, brightest]))
    for channel, fit in profile.fits.items():
        chart.line(np.arange(256), fit.luminance, _SERIES[channel])
        levels, values = np.transpose(profile.readings[channel])
        chart.points(levels, values, _SERIES[channel])
    chart.legend({channel: _SERIES[channel] for channel in profile.fits})
    caption = "The readings and the fitted curves. A kink points to a mistyped reading."
    return Figure(f"{profile.name}-curves", chart, caption, "Luminance against display level")


def _verification(profile: Profile) -> Figure:
    levels, measured = np.transpose(profile.verification)
    curve = profile.grey_luminance()
    intended = curve[levels.astype(int)]
    errors, limit = 100 * (measured - intended) / np.ptp(curve), 100 * TOLERANCE
    chart = Chart(
        Axis.numeric("Intended cd/m²", intended),
        Axis.numeric("Error, % of the range", errors, [-limit, limit]),
    )
    for bound in (-limit, limit):
        chart.rule(y=bound)
    chart.points(intended, errors)
    caption = "Linearised greys, measured afterwards. They should lie between the dashed lines."
    return Figure(f"{profile.name}-verification", chart, caption, "Error against luminance")
