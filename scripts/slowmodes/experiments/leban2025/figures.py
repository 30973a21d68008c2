"""One figure for each experiment with distributional principal autoencoders."""

import numpy as np
from matplotlib.figure import Figure

from slowmodes.experiments.study import StudyResult
from slowmodes.reporting.style import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    SEQUENTIAL,
    annotate_source,
    create_panels,
    set_log_scale,
)
from slowmodes.systems import muller_brown
from slowmodes.validation.formatting import format_model_name


def plot_geometry(study: StudyResult) -> Figure:
    """Plot each latent's level sets over the score, from the `study`."""
    figure, grid = create_panels(2, 3, 11, 7.4)
    table = study.table.set_index(["density", "encoder", "latent"])
    for column, (name, maps) in enumerate(study.plot_arrays.items()):
        x, y, u, v, *latents, mask = maps
        length, strided = np.ma.array(np.hypot(u, v), mask=mask), np.s_[::5, ::5]
        for i, latent in enumerate(latents):
            axes, shown = grid[3 * i + column], np.ma.array(latent, mask=mask)
            axes.contourf(x, y, shown, 20, cmap=SEQUENTIAL, alpha=0.5)
            axes.contour(x, y, shown, 20, colors="k", linewidths=0.5, linestyles="solid")
            axes.quiver(
                x[strided],
                y[strided],
                (u / length)[strided],
                (v / length)[strided],
                color=RED,
                scale=30,
                width=0.004,
            )
            residual = table.residual[name, "trained", i + 1]
            axes.set(
                title=f"{name}, latent {i + 1}: residual {residual:.2f}",
                aspect="equal",
                xlabel="x",
                ylabel="y",
            )
    annotate_source(
        figure, f"Lines are level sets, and arrows the score's direction. Data: {study.source}"
    )
    return figure


def plot_dimension(study: StudyResult) -> Figure:
    """Plot each manifold and its loss against the number of latents, from the `study`."""
    figure, grid = create_panels(2, 4, 11, 5.6)
    for i, (name, rows) in enumerate(study.table.groupby("manifold", sort=False)):
        *coordinates, latent = np.transpose(study.plot_arrays[name])
        top, bottom = grid[i], grid[4 + i]
        if len(coordinates) == 3:
            top.remove()
            top = figure.add_subplot(2, 4, i + 1, projection="3d", elev=15, azim=-75)
            top.set(xticks=[], yticks=[], zticks=[])
        top.scatter(*coordinates, c=latent, s=3, cmap=SEQUENTIAL)  # type: ignore[misc]
        top.set_title(f"{name}, by its first latent")
        bottom.plot(rows.k, rows.loss / rows.loss.iloc[0], "o-")
        bottom.axhline(0.1, color=GREY, linestyle=":", label="1% of the variance")
        bottom.set(
            xticks=rows.k, xlabel="latents kept, k", ylabel="held-out loss over that of k = 0"
        )
        bottom.set_title(f"estimated dimension: {rows.dimension.iloc[0]}")
        set_log_scale(bottom, "y")
    grid[4].legend(fontsize=8)
    annotate_source(figure, f"Data: {study.source}")
    return figure


def plot_paths(study: StudyResult) -> Figure:
    """Plot every seed's path and its Chamfer distance, from the `study`."""
    figure = Figure(figsize=(11, 9))
    table, reference = study.table, study.plot_arrays["reference"]
    models = [name for name in table.model.unique() if f"{name}_blind" in set(table.model)]
    layout = [models, [f"{name}_blind" for name in models], ["all"] * len(models)]
    grid = figure.subplot_mosaic(layout, height_ratios=[3, 3, 2.4])  # type: ignore[arg-type]
    x, y = np.meshgrid(np.linspace(-1.6, 1.2, 80), np.linspace(-0.4, 2.1, 80))
    energy = muller_brown.potential(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)
    summary, labels = grid["all"], []
    for i, name in enumerate(layout[0] + layout[1]):
        axes, rows, colour = (
            grid[name],
            table[table.model == name],
            BLUE if i < len(models) else ORANGE,
        )
        axes.contour(x, y, energy, np.arange(2, 26, 2), colors=GREY, linewidths=0.3)
        for row in rows.index:
            axes.plot(
                *np.transpose(study.plot_arrays["paths"][row]),
                color=colour,
                linewidth=0.7,
                alpha=0.6,
            )
        axes.plot(*reference.T, "k--")
        model = (
            format_model_name(name.removesuffix("_blind"))
            .replace("beta ", "β-")
            .replace("AUTOENCODER", "autoencoder")
        )
        labels.append(f"{model}\n{'published' if i < len(models) else 'blind'}")
        axes.set(
            title=labels[-1].replace("\n", ", "), xlim=(-1.6, 1.2), ylim=(-0.4, 2.1), aspect="equal"
        )
        summary.plot(
            i + np.linspace(-0.25, 0.25, len(rows)), rows.chamfer.clip(upper=5), ".", color=colour
        )
    for (_, row), style in zip(table[table.seed.isna()].iterrows(), ("-.", ":"), strict=True):
        summary.axhline(row.chamfer, color=GREY, linestyle=style, label=row.model.replace("_", " "))
    summary.set_xticks(range(len(labels)), labels)
    summary.set_ylabel("Chamfer distance, clipped at 5")
    summary.legend(fontsize=8)
    set_log_scale(summary, "y")
    annotate_source(figure, f"The dashed line is the true path. Data: {study.source}")
    return figure


def plot_lagged(study: StudyResult) -> Figure:
    """Plot the ideal and the trained gains over lag and β, from the `study`."""
    table = study.table
    figure, grid = create_panels(2, 3, 11, 6)
    for axes, ((name, beta), rows) in zip(
        grid, table.groupby(["system", "beta"], sort=False), strict=False
    ):
        for column, colour, label in (("gain_slow", RED, "slow"), ("gain_fast", BLUE, "fast")):
            axes.plot(
                rows.lag,
                rows[column].clip(lower=1e-4),
                "-",
                color=colour,
                label=f"ideal, knowing the {label} coordinate",
            )
        for found, colour in (("slow", RED), ("fast", BLUE), ("neither", GREY)):
            matching = rows[rows.found == found]
            axes.plot(
                matching.lag,
                matching.gain_trained.clip(lower=1e-4),
                "o",
                color=colour,
                label=f"trained; found {found}",
            )
        axes.set(
            title=f"{name}, β = {beta:g}",
            xlabel="lag (frames)",
            ylabel="fraction of the loss removed",
            ylim=(8e-5, 1),
        )
        set_log_scale(axes, "x", "y")
        axes.set_xticks(rows.lag)
    grid[0].legend(fontsize=7)
    annotate_source(figure, f"Values are clipped at 0.0001. Data: {study.source}")
    return figure
