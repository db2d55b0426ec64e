"""Telling a CT reformat from other pictures when no header says what it is."""

from coronaria.arrays import Array
from coronaria.ct.strips import grey_values
from coronaria.ct.tracing import find_masks, looks_like_artery, trace_view
from coronaria.models.model import load_model


def looks_like_ct(picture: Array) -> bool:
    """Whether the shipped model follows an artery in it."""
    grey = grey_values(picture)
    masks = find_masks(grey, load_model("ct"), in_hounsfield=False)
    return looks_like_artery(trace_view(1, grey, masks), grey)
