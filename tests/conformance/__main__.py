"""Score jtorch against PyTorch. Fails unless exactly the known failures fail.

python -m tests.conformance ops errors -k '^linalg' --seed 3 -v
JTORCH_MODE=fused python -m tests.conformance modules
"""

import argparse
import re
import sys
import traceback
from pathlib import Path

from .known_failures import KNOWN_FAILURES
from .page import page
from .suites import SAMPLES, SUITES, summary


def score(name, args):
    """Run a suite, printing its failures. Return the names that passed and those that failed."""
    suite, passed, failed = SUITES[name], [], []
    for label, entry in suite.entries():
        if not re.search(args.k, label):
            continue
        ran, error = suite.run(entry, args.samples, args.seed)
        if error is not None:
            failed.append(label)
            known = "known" if label in KNOWN_FAILURES[name] else "FAIL"
            print(f"{known} {label}: {summary(error)}", flush=True)
            if args.v:
                traceback.print_exception(error)
        elif ran:
            passed.append(label)
    print(f"{name}: {len(passed)} of {len(passed + failed)} entries agree with PyTorch", flush=True)
    return passed, failed


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("suites", nargs="*", help=f"of {', '.join(SUITES)}; by default all")
    parser.add_argument("--samples", type=int, default=SAMPLES, help="per entry and dtype")
    parser.add_argument("--seed", type=int, default=0, help="picks the samples")
    parser.add_argument("--write", type=Path, help="the coverage page, after a run of everything")
    parser.add_argument("-k", default="", help="regular expression on entry names")
    parser.add_argument("-v", action="store_true", help="print whole messages")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    if args.write and (args.suites or args.k):
        parser.error("--write needs every suite and entry")
    scores = {name: score(name, args) for name in args.suites or SUITES}
    surprises = [
        f"{name}: {label} {what}"
        for name, (passed, failed) in scores.items()
        for what, labels in (
            ("fails", set(failed) - set(KNOWN_FAILURES[name])),
            ("passes, but is a known failure", set(passed) & set(KNOWN_FAILURES[name])),
        )
        for label in sorted(labels)
    ]
    if args.write:
        args.write.write_text(page(scores, args.samples))
    return "\n".join(surprises) or 0


sys.exit(main())
