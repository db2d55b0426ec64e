"""ASCARIS's preprocessing from end to end, with every stage kept."""

from dataclasses import dataclass

import numpy as np

from coronaria.arrays import Array, BoolArray, FloatArray
from coronaria.errors import InputError
from coronaria.filters.curvature import principal_curvature
from coronaria.filters.otsu import adaptive_otsu
from coronaria.filters.steps import window
from coronaria.filters.wiener import wiener


@dataclass(frozen=True, slots=True)
class Stages:
    original: FloatArray
    """From 0 to 1."""
    denoised: FloatArray
    curvature: FloatArray
    angle_rad: FloatArray
    binary: BoolArray

    @classmethod
    def of(cls, grey: FloatArray) -> "Stages":
        """Run the stages on grey values from 0 to 1. A flat picture gives empty ones."""
        denoised = wiener(grey)
        curvature = principal_curvature(denoised)
        return cls(grey, denoised, curvature.strength, curvature.angle_rad, adaptive_otsu(curvature.strength))

    @property
    def masked(self) -> FloatArray:
        """The binary picture ANDed with the original."""
        return np.asarray(self.original * self.binary)


def find_stages(image: Array) -> Stages:
    """Preprocess an angiogram of any bit depth, grey or RGB, in which the arteries are dark."""
    if not np.isfinite(image).all():
        raise InputError("the picture has pixels that are not numbers; fill them or export it again")
    grey = window.apply(image)
    if not grey.any():
        raise InputError("the picture is flat, so there is nothing to enhance; choose a frame with contrast")
    return Stages.of(grey)
