"""A lumen measured along a vessel: arrays in, values out."""
