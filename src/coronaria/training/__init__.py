"""Networks, the training loop and the recipes: the only code that imports torch."""

import warnings

# timm sets this off as it loads, and there is nothing that a user could do about it.
warnings.filterwarnings("ignore", "`torch.jit.", FutureWarning)
