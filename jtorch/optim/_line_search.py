"""Finds a step along a line that meets the strong Wolfe conditions."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

_ENOUGH_DECREASE = 1e-4
_FLAT_ENOUGH = 0.9
_NARROWEST = 1e-9


class Point(NamedTuple):
    """The loss at some step along the line, with its slope there and its whole gradient."""

    step: float
    loss: float
    slope: float
    grad: Any


def strong_wolfe(
    probe: Callable[[float], Point], origin: Point, step: float, reach: float, budget: int
) -> Point:
    """Return the best point that one probe at `step`, and up to `budget` more, can find.

    `reach` is the most that any parameter moves for a step of one.
    """

    def too_high(point: Point) -> bool:
        return point.loss > origin.loss + _ENOUGH_DECREASE * point.step * origin.slope

    def is_flat(point: Point) -> bool:
        return abs(point.slope) <= -_FLAT_ENOUGH * origin.slope

    # Stride outwards until a minimum lies between two points.
    near, far = origin, probe(step)
    for spent in range(budget):
        if too_high(far) or (spent > 1 and far.loss >= near.loss):
            break
        if is_flat(far):
            return far
        if far.slope >= 0:
            break
        bounds = far.step + 0.01 * (far.step - near.step), 10 * far.step
        near, far = far, probe(_cubic_minimum(near, far, *bounds))
    else:
        return min(origin, far, key=lambda point: point.loss)

    best, other = sorted((near, far), key=lambda point: point.loss)
    crowded = False
    for _ in range(budget - spent):
        low, high = sorted((best.step, other.step))
        if (high - low) * reach < _NARROWEST:
            break
        step, margin = _cubic_minimum(best, other, low, high), 0.1 * (high - low)
        # One guess close to an end is allowed, but a second would barely narrow the interval.
        kept_away = min(max(step, low + margin), high - margin)
        if crowded or step in (low, high):
            step = kept_away
        crowded, point = step != kept_away, probe(step)
        if too_high(point) or point.loss >= best.loss:
            best, other = sorted((best, point), key=lambda point: point.loss)
        elif is_flat(point):
            return point
        else:
            best, other = point, best if point.slope * (other.step - best.step) >= 0 else other
    return best


def _cubic_minimum(one: Point, two: Point, low: float, high: float) -> float:
    """Return where the cubic through two points is least, within bounds, or else their middle."""
    left, right = sorted((one, two), key=lambda point: point.step)
    width = right.step - left.step
    bend = left.slope + right.slope - 3 * (right.loss - left.loss) / width
    discriminant = bend * bend - left.slope * right.slope
    if discriminant >= 0:
        root = math.sqrt(discriminant)
        if divisor := right.slope - left.slope + 2 * root:
            guess = right.step - width * (right.slope + root - bend) / divisor
            if not math.isnan(guess):
                return min(max(guess, low), high)
    return (low + high) / 2
