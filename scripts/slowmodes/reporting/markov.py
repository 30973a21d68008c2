"""The figure of an MSM's implied timescales and Chapman-Kolmogorov test."""

import numpy as np
from matplotlib.figure import Figure

from slowmodes.reporting.style import GREY, create_panels, set_log_scale
from slowmodes.validation.results import Markovianity


def plot_msm_validation(test: Markovianity, unit: str, scale: float = 1) -> Figure:
    """Plot `test`, whose times in frames are multiplied by `scale` to be in `unit`."""
    figure, (left, right) = create_panels(1, 2, 9, 3.9)
    lags = scale * np.array(test.lags)
    for number, times in enumerate(scale * np.transpose(test.implied_timescales), start=1):
        left.plot(lags, np.where(times, times, np.nan), "o-", markersize=3, label=f"mode {number}")
    left.fill_between(lags, lags, min(lags), color="#dddddd", label="shorter than the lag")
    left.axvline(scale * test.lag, color=GREY, linestyle=":", label="lag used")
    left.set(title="(a) Implied timescales", xlabel=f"lag ({unit})", ylabel=f"timescale ({unit})")
    set_log_scale(left, "x", "y")
    left.legend(fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))

    right.set_title("(b) Chapman-Kolmogorov test")
    if not test.test_lags:
        right.text(0.5, 0.5, "No metastable sets to test", ha="center")
        right.set_axis_off()
        return figure
    predicted, estimated = (np.diagonal(p, 0, 1, 2).T for p in (test.predicted, test.estimated))
    times = scale * np.array(test.test_lags)
    for index, (line, dots) in enumerate(zip(predicted, estimated, strict=True)):
        right.plot(times, line, color=f"C{index}", label=f"set {index + 1}")
        right.plot(times, dots, "o", color=f"C{index}", markersize=4)
    right.set(xlabel=f"time ({unit})", ylim=(0, 1.03))
    right.set_ylabel("probability of being in the starting set")
    right.legend(fontsize=8, title="line: predicted\ndots: estimated", title_fontsize=8, ncols=3)
    return figure
