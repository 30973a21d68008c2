"""One figure for each study, drawn from its table."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from slowmodes.experiments.study import StudyResult
from slowmodes.reporting.style import (
    BLUE,
    DIVERGING,
    GREY,
    RED,
    SEQUENTIAL,
    annotate_source,
    create_panels,
    set_log_scale,
)


def _create_study_figure(
    study: StudyResult, columns: int, width: float, height: float = 3.6
) -> tuple[pd.DataFrame, Figure, list[Axes]]:
    figure, grid = create_panels(1, columns, width, height)
    annotate_source(figure, f"Data: {study.source}")
    return study.table, figure, grid


def plot_linear(study: StudyResult) -> Figure:
    """Plot the losses and the learned component of the linear `study`."""
    table, figure, (left, middle, right) = _create_study_figure(study, 3, 11)
    for i, (b2, name) in enumerate([(0, "z = x₁, slow (Eq. 7)"), (1, "z = x₂, fast (Eq. 8)")]):
        rows = table[table.b2 == b2]
        total = 1 + rows.ratio**2
        left.plot(rows.ratio, rows.theory / total, color=f"C{i}", label=name)
    left.plot(rows.ratio, rows.trained_loss / total, "ko", markersize=4, label="linear TAE")
    left.set(title="(a) Pure components", xlabel="σ₂ / σ₁", ylabel="loss / σ²(x)")
    for i, (ratio, curve) in enumerate(table[table.ratio.isin([1, 1.4, 1.6, 3])].groupby("ratio")):
        curve = curve[["theory", "measured"]].div(1 + ratio**2).assign(b2=curve.b2)
        middle.plot(curve.b2, curve.theory, color=f"C{i}", label=f"σ₂ / σ₁ = {ratio:g}")
        middle.plot(curve.b2, curve.measured, "o", color=f"C{i}", markersize=3)
    middle.set(title="(b) Mixtures: Eq. 11 (lines), measured (dots)", xlabel="b₂")
    middle.set_ylabel("loss / σ²(x)")
    right.plot(rows.ratio, rows.r_slow, "o-", label="as given")
    right.plot(rows.ratio, rows.whitened_r_slow, "s--", label="whitened", markersize=3)
    right.axvline(1.5, color=GREY, linestyle=":", label="switch of Eq. 9")
    right.set(title="(c) What it learns", xlabel="σ₂ / σ₁", ylabel="|r| with the slow component")
    for axes in (left, middle, right):
        axes.legend(fontsize=8)
    return figure


def plot_bound(study: StudyResult) -> Figure:
    """Plot the losses and the bounds of the `study`."""
    table, figure, (left, right) = _create_study_figure(study, 2, 9)
    for i, (decoder, rows) in enumerate(table.groupby("decoder", sort=False)):
        left.plot(rows.lag, rows.bound, color=f"C{i}", linewidth=1)
        left.plot(rows.lag, rows.loss, "o", color=f"C{i}", markersize=4, label=decoder)
        right.errorbar(rows.lag, rows.gap, 2 * rows.gap_error, fmt="o-", markersize=4, capsize=2)
    left.set(title="(a) Loss (dots) and its latent's bound (lines)", ylabel="loss")
    left.legend(title="decoder")
    right.axhline(0, color=GREY, linewidth=0.8)
    right.set(title="(b) Loss above the bound", ylabel="gap, ± 2 standard errors")
    for axes in (left, right):
        axes.set_xlabel("lag (steps)")
        set_log_scale(axes, "x")
    return figure


def plot_modified(study: StudyResult) -> Figure:
    """Plot the modified TAE's loss and mode against the SRV's, from its `study`."""
    table, figure, (left, right) = _create_study_figure(study, 2, 9)
    left.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
    for (name, rows), marker in zip(table.groupby("system", sort=False), "os^", strict=True):
        left.plot(rows.from_srv, rows.equation_20, marker, label=name)
        right.plot(rows.from_srv, rows.r_srv, marker)
    left.set(title="(a) Losses, at three lags", ylabel="modified TAE's loss (Eq. 20)")
    right.set(title="(b) Modes", ylabel="|r| between the two")
    right.ticklabel_format(useOffset=False)
    left.legend()
    for axes in (left, right):
        axes.set_xlabel("SRV's 2(1 − A)")
    return figure


def plot_vde(study: StudyResult) -> Figure:
    """Plot the VDE's correlations over λ, from its `study`."""
    table, figure, grid = _create_study_figure(study, 2, 9.5)
    curves = {
        "r_slowest": "|r| with the slowest mode",
        "eta_slowest": "η of the slowest mode",
        "eta_fast": "η of the variance mode",
        "autocorrelation": "autocorrelation",
    }
    groups = table[table.kl_weight < 1].groupby("system", sort=False)
    for axes, letter, (name, rows) in zip(grid, "ab", groups, strict=True):
        for (column, label), marker in zip(curves.items(), "os^d", strict=True):
            axes.plot(rows["lambda"], rows[column], f"{marker}-", markersize=4, label=label)
        axes.set(title=f"({letter}) {name}", xlabel="λ", ylabel="correlation", ylim=(-0.03, 1.03))
    grid[0].legend(fontsize=8, loc="lower left")
    return figure


def plot_failure(study: StudyResult) -> Figure:
    """Plot which coordinate a TAE follows over lag and Δr, from its `study`."""
    table, figure, (left, right) = _create_study_figure(study, 2, 10.5, 4)
    walk, ring = table[table.system == "beltway"], table[table.system != "beltway"]
    norm = Normalize(-1, 1)
    left.plot(walk.lag, walk.bound_slow, color=RED, label="bound for z ~ r, the slow coordinate")
    left.plot(walk.lag, walk.bound_fast, color=BLUE, label="bound for z ~ θ")
    dots = left.scatter(
        walk.lag,
        walk.loss,
        c=walk.follows_slow,
        edgecolors="k",
        zorder=3,
        label="TAE",
        cmap=DIVERGING,
        norm=norm,
    )
    left.set(title="(a) Beltway", xlabel="lag (steps)", ylabel="loss")
    left.legend(fontsize=8)
    set_log_scale(left, "x")
    right.set(title="(b) Ring of Eq. 18", xlabel="Δr", ylabel="lag (ps)")
    if len(ring):
        ring = ring.assign(lead=ring.bound_fast - ring.bound_slow)
        found, lead = (
            ring.pivot(index="lag_ps", columns="delta_r", values=name)
            for name in ("follows_slow", "lead")
        )
        right.imshow(found, origin="lower", aspect="auto", cmap=DIVERGING, norm=norm)
        if len(lead) > 1 and lead.min(axis=None) < 0 < lead.max(axis=None):
            right.contour(lead, [0], colors="k", linewidths=2)
            right.set_title("(b) Ring of Eq. 18; line: equal bounds for z ~ φ and z ~ ψ")
        right.set_xticks(range(found.shape[1]), [f"{v:g}" for v in found.columns])
        right.set_yticks(range(len(found)), [f"{v:g}" for v in found.index])
    figure.colorbar(dots, ax=right, label="TAE's forecast follows: fast (−1) to slow (+1)")
    return figure


def plot_several(study: StudyResult) -> Figure:
    """Plot the correlations of learned with exact modes, from their `study`."""
    table, figure, grid = _create_study_figure(study, 2, 10, 3.2)
    columns = [name for name in table if name.startswith("r_exact")]
    for axes, letter, (name, rows) in zip(grid, "ab", table.groupby("model"), strict=True):
        image = axes.imshow(rows[columns].T, cmap=SEQUENTIAL, vmin=0, vmax=1, aspect="auto")
        axes.set_xticks(range(len(rows)), rows["mode"])
        axes.set_yticks(range(len(columns)), [str(i + 1) for i in range(len(columns))])
        for edge in np.flatnonzero(np.diff(rows.seed)):
            axes.axvline(edge + 0.5, color="w", linewidth=3)
        axes.set(title=f"({letter}) {name.upper()}", ylabel="exact mode")
        axes.set_xlabel("learned mode, seed by seed")
    figure.colorbar(image, ax=grid, label="|r|")
    return figure


def plot_seeds(study: StudyResult) -> Figure:
    """Plot each claim's value on every seed, from the `study`."""
    table, figure, (axes,) = _create_study_figure(study, 1, 10, 4.6)
    groups = list(table.groupby("claim", sort=False))
    for i, (_, rows) in enumerate(groups):
        positions = i + np.linspace(-0.25, 0.25, len(rows))
        axes.scatter(rows.measured, positions, s=12, c=np.where(rows.verdict == "fail", RED, BLUE))
        limit = float(rows.tolerance.iloc[0].split()[1])
        axes.plot([limit, limit], [i - 0.4, i + 0.4], color="k")
    axes.set_yticks(range(len(groups)), [name for name, _ in groups], fontsize=8)
    axes.set(xlabel="measured, a dot for each seed; bars mark the limits", xlim=(-0.02, 1.02))
    axes.invert_yaxis()
    return figure


def plot_verdicts(study: StudyResult) -> Figure:
    """Plot the correlations behind each verdict, from the `study`."""
    table, figure, grid = _create_study_figure(study, 3, 11)
    for axes, (name, rows) in zip(grid, table.groupby("system", sort=False), strict=True):
        positions = np.arange(len(rows))
        bars = {
            "correlation": "|r|, held out",
            "eta": "η, held out",
            "forecast_share": "forecast share",
        }
        for i, (column, label) in enumerate(bars.items()):
            axes.bar(positions + (i - 1) * 0.25, rows[column].astype(float), 0.25, label=label)
        axes.plot(positions - 0.25, rows.true_correlation, "kx", label="|r| with the true mode")
        names = rows.model.str.upper().str.replace("MODIFIED_", "mod. ")
        axes.set_xticks(positions, names + "\n" + rows.kind)
        axes.set(title=name, ylim=(0, 1.05), xlim=(-0.5, len(rows) - 0.5))
    grid[0].set_ylabel("agreement with the slowest known mode")
    grid[-1].legend(fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    return figure
