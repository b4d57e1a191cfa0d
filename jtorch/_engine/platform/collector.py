"""Makes Python's full garbage collections rarer, unless the program has chosen its own settings.

The tape is made of Python objects, so training would set one off every few thousand ops, and each
walks all of JAX's modules for a tenth of a second. Young objects are collected as often as ever.
"""

import gc

_USUAL_THRESHOLD, _OUR_THRESHOLD = 10, 100

_young, _middle, _old = gc.get_threshold()
if _old == _USUAL_THRESHOLD:
    gc.set_threshold(_young, _middle, _OUR_THRESHOLD)
