"""Networks, the training loop and the recipes: the only code that imports torch."""
