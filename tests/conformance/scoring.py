"""The long form: runs each entry of a suite on each path."""

import re
import traceback
from functools import partial

from .known_failures import KNOWN_FAILURES
from .suites import SAMPLES, SUITES, summary


def score_entry(name, args, position):
    """Run one entry, printing its failures. Return whether it failed on each path where it ran."""
    label, entry = SUITES[name].entries()[position]
    is_known, failed = label in KNOWN_FAILURES[name], {}
    samples = args.samples or (SAMPLES["host"] if is_known else None)
    for path in args.paths:  # In one process, since they share many programs.
        ran, error = SUITES[name].run(entry, path, samples, args.seed)
        if error is not None:
            verdict = "known" if is_known else "FAIL"
            print(f"{verdict} {label} on {path}: {summary(error)}", flush=True)
            if args.v:
                traceback.print_exception(error)
        if ran:
            failed[path] = error is not None
    return failed


def score(name, args, pool):
    """Run a suite. Return, for each path, the names that passed and those that failed."""
    entries = enumerate(SUITES[name].entries())
    labels = {position: label for position, (label, _) in entries if re.search(args.k, label)}
    scores = {path: ([], []) for path in args.paths}
    for label, failed in zip(labels.values(), pool.map(partial(score_entry, name, args), labels)):
        for path, has_failed in failed.items():
            scores[path][has_failed].append(label)
    for path, (passed, failed) in scores.items():
        print(f"{name} on {path}: {len(passed)} of {len(passed + failed)} agree", flush=True)
    return scores


def surprises(name, scores):
    """Return a line for each entry that does not do as the list of known failures says."""
    known = set(KNOWN_FAILURES[name])
    for path, (_, failed) in scores.items():
        yield from (f"{name}: {label} fails on {path}" for label in failed if label not in known)
    passed, _ = scores.get("host", ((), ()))
    yield from (f"{name}: {label} passes, but is a known failure" for label in known & {*passed})
