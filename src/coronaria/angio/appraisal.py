"""How likely a reader is to mark a measured narrowing."""

import numpy as np

from coronaria.angio.profiles import Fit
from coronaria.lumen.path import median, normals, quantile
from coronaria.lumen.profile import Profile
from coronaria.results.findings import Lesion


def describe(lesion: Lesion, fit: Fit, profile: Profile, smallest_px: float) -> dict[str, float]:
    first, last = lesion.extent
    inside, unit = slice(first, last + 1), lesion.reference_diameter_px
    diameter, measured, along = profile.diameter_px, profile.measured, profile.distance_px
    throat = first + int(np.where(measured, diameter, np.inf)[inside].argmin())
    loss = 1 - lesion.minimal_diameter_px / unit
    core = np.abs(along - along[throat]) <= unit / 2
    before = measured & (along < along[first]) & (along > along[first] - 3 * unit)
    after = measured & (along > along[last]) & (along < along[last] + 3 * unit)
    flanks = before | after
    around = (along > along[first] - 3 * unit) & (along < along[last] + 3 * unit)
    chords, course = fit.chords, fit.course
    scale = float(chords.diameter.max() / max(diameter.max(), 1e-9))
    depth = chords.attenuation[throat] * unit * scale
    levels = [median(diameter[each]) if each.any() else unit for each in (before, after)]
    scatter = np.concatenate(
        [
            [unit / 3],
            *(np.abs(diameter[each] - level) for each, level in zip((before, after), levels, strict=True)),
        ]
    )
    across = normals(fit.points)
    mask_flank = median(fit.radius[flanks]) if flanks.any() else unit * scale / 2
    stenosis = np.array(course.stenosis)

    def logit(p: float) -> float:
        return float(np.log((p + 0.003) / (1.003 - p)))

    return {
        "model": logit(stenosis[core].max()),
        "model_any": logit(stenosis[inside].max()),
        "main": float(np.mean(np.array(course.main)[around])),
        "loss": loss,
        "core": float(1 - median(diameter[core]) / unit),
        "size": float(np.log(unit / smallest_px)),
        "size_px": float(np.log(unit * scale)),
        "lesser": float(1 - lesion.minimal_diameter_px / max(min(levels), 1e-9)).real
        if min(levels) > lesion.minimal_diameter_px
        else 0.0,
        "before": float(min(before.sum() / (unit * scale), 2)),
        "after": float(min(after.sum() / (unit * scale), 2)),
        "clear": float(measured[around].mean()),
        "clear_core": float(measured[np.abs(along - along[throat]) <= unit].mean()),
        "contrast": float(np.log(depth / (median(chords.noise[around]) + depth / 60))),
        "misfit": float(
            np.log((chords.noise[core].mean() + depth / 60) / (median(chords.noise[around]) + depth / 60))
        ),
        "steady": float(-np.log(scatter.mean() / unit + 0.01)),
        "mask": float(1 - fit.radius[core].min() / mask_flank),
        "length": float(np.log((lesion.length_px or 0) / unit + 0.3)),
        "turn": float(1 - (across[max(throat - 8, 0)] @ across[min(throat + 8, len(across) - 1)])),
        "bridged": float(any(start <= last and first <= end for start, end in course.bridged)),
        "root": float(course.parent is None and not before.any()),
        "distal": float(np.log(levels[1] / unit)) if after.any() else -0.7,
        "proximal": float(np.log(levels[0] / unit)) if before.any() else -0.7,
        "stray": float(course.stray),
        "loop": float(not course.free_end),
        "shift": float(abs(chords.centre[throat]) / (unit * scale)),
        "shadow": float(
            np.clip((chords.background[core].mean() - median(chords.background[around])) / depth, -0.5, 0.5)
        ),
        "faint": float(np.log(chords.attenuation[throat] / quantile(chords.attenuation, 0.8))),
    }


def score(signs: dict[str, float]) -> float:
    return float(1 / (1 + np.exp(-signs["model"])))
