"""Score jtorch against PyTorch on each path. Fails unless exactly the known failures fail.

python -m tests.conformance ops errors -k '^linalg' --seed 3 -v
python -m tests.conformance modules large --paths fused
"""

import argparse
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .page import page
from .scoring import score, surprises
from .suites import SAMPLES, SUITES


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("suites", nargs="*", help=f"of {', '.join(SUITES)}; by default all")
    parser.add_argument("--paths", nargs="+", choices=SAMPLES, default=[*SAMPLES])
    parser.add_argument("--samples", type=int, help="per entry and dtype")
    parser.add_argument("--seed", type=int, default=0, help="picks the samples")
    parser.add_argument("--jobs", type=int, default=2, help="processes")
    parser.add_argument("--write", type=Path, help="the coverage page, after a run of everything")
    parser.add_argument("-k", default="", help="regular expression on entry names")
    parser.add_argument("-v", action="store_true", help="print whole messages")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    if args.write and (args.suites or args.k or args.samples or args.paths != [*SAMPLES]):
        parser.error("--write needs every suite, entry and path, with the usual samples")
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        scores = {name: score(name, args, pool) for name in args.suites or SUITES}
    if args.write:
        args.write.write_text(page(scores))
    return "\n".join(line for each in scores.items() for line in surprises(*each)) or 0


sys.exit(main())
