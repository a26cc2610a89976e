"""The app and the headless commands."""

import gc

gc.set_threshold(300_000)  # Imports allocate about this many objects, and hardly any garbage.
