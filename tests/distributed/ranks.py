"""What the scripts that several ranks run have in common."""

import re
import sys
import time


def run_checks(namespace, only):
    """Call a script's `check_` functions in turn, or those that match a pattern."""
    for name, check in list(namespace.items()):
        if name.startswith("check_") and re.search(only, name):
            start = time.process_time()
            check()
            sys.stdout.write(f"passed {name} in {time.process_time() - start:.1f} s\n")
