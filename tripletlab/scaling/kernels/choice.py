"""The probability of an answer, when each felt distance carries independent Gaussian noise.

Options are listed nearest first, as the observer gave them. Fix the noise of one option, the
*pivot*: the others then fall below or above it independently. One integral over that noise, by the
trapezoid rule, is a *term*. A first choice, or a first and a second, is one term; an unordered
choice is a sum of terms; a longer ranking is a chain in which each rank depends on the one before.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from tripletlab.scaling.kernels.compiling import formula, part
from tripletlab.scaling.kernels.lanes import (
    Lanes,
    add,
    at_least,
    at_most,
    every,
    exp,
    load,
    log,
    rows,
    store,
    where,
)
from tripletlab.scaling.questions import Question

Array = np.ndarray
_ROOT_TWO = math.sqrt(2)  # a difference has unit noise, so one distance has 1 / sqrt(2)


class Recipe(NamedTuple):
    """How the probability of one question's answers is put together."""

    terms: Array
    """Rows of (first option, pivot, first option above the pivot, power in the product)."""
    summed: bool
    """Whether the terms are added instead of multiplied."""
    nodes: Array
    """Rows of (the pivot's noise, its weight)."""
    log_chance: float
    """The log probability of any one answer when guessing."""


@cache
def recipe_for(question: Question) -> Recipe:
    count, near = len(question.pairs), question.n_near
    if near <= 1:
        terms = [(0, 0, 0, 1)]
    elif question.near_ranked:
        terms = [(rank, rank + 1, rank + 1, 1) for rank in range(near - 1)]
        terms += [(rank, rank, rank, -1) for rank in range(1, near - 1)]
    elif near == count - 1:
        terms = [(0, near, near, 1)]
    else:
        terms = [(0, pivot, near, 1) for pivot in range(near)]
    noise = np.linspace(-3.6, 3.6, 7 if count <= 3 else 10 if count <= 8 else 15)
    density = np.exp(-(noise**2) / 2)
    nodes = np.column_stack([noise, density / density.sum()]).astype(np.float32)
    answers = (math.perm if question.near_ranked else math.comb)(count, near)
    summed = len(terms) > 1 and not question.near_ranked
    return Recipe(np.array(terms, dtype=np.intp), summed, nodes, -math.log(answers))


@formula
def normal(z: Lanes) -> tuple[Lanes, Lanes]:
    """The normal distribution function within 0.0002 (Page, 1977), and the slope of its log."""
    z = at_most(at_least(z, -6), 6)
    square = z * z
    odds_against = exp(z * (-1.5976 - 0.070566 * square))
    p = 1 / (1 + odds_against)
    return p, odds_against * p * (1.5976 + 3 * 0.070566 * square)


@part
def remember(fresh: Lanes, earlier: Array, t: int, odds: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The chance of an answer that may be remembered, and its log's slopes by fresh and by odds."""
    if not len(earlier):
        return fresh, 1 / fresh, every(0)
    showings, same = load(earlier, 2 * t), load(earlier, 2 * t + 1)
    either, per_all = fresh + odds * same, 1 / (1 + odds * showings)
    per_fresh = 1 / either
    return either * per_all, per_fresh, same * per_fresh - showings * per_all


@part
def _two_options(
    felt: Array,
    index: Array,
    weights: Array,
    earlier: Array,
    lapse: Lanes,
    odds: Lanes,
    each: Array,
    slopes: Array,
) -> tuple[Lanes, Lanes]:
    lapse_slope = odds_slope = every(0)
    for t in range(len(index)):
        near, far, weight = index[t, 0], index[t, 1], load(weights, t)
        attentive, hazard = normal(load(felt, far) - load(felt, near))
        p, per_fresh, by_odds = remember(attentive + lapse * (0.5 - attentive), earlier, t, odds)
        store(each, t, log(p))
        odds_slope += weight * by_odds
        weight = weight * per_fresh
        slope = weight * (1 - lapse) * attentive * hazard
        add(slopes, far, slope)
        add(slopes, near, -slope)
        lapse_slope += weight * (0.5 - attentive)
    return lapse_slope, odds_slope


@part
def _more_options(
    felt: Array,
    index: Array,
    weights: Array,
    earlier: Array,
    recipe: Recipe,
    lapse: Lanes,
    odds: Lanes,
    each: Array,
    slopes: Array,
) -> tuple[Lanes, Lanes]:
    terms, summed, nodes, log_chance = recipe
    count = index.shape[1]
    gaps, hazards, term_slopes, trial_slopes = rows(count), rows(count), rows(count), rows(count)
    lapse_slope = odds_slope = every(0)
    log_attends, log_guess = log(1 - lapse), log(lapse) + log_chance
    for t in range(len(index)):
        combined = every(0)
        for k in range(len(terms)):
            first, pivot, above, power = terms[k, 0], terms[k, 1], terms[k, 2], terms[k, 3]
            for o in range(first, count):
                gap = load(felt, index[t, pivot]) - load(felt, index[t, o])
                store(gaps, o, _ROOT_TWO * gap)
                store(term_slopes, o, 0)
            term = every(0)
            for node in range(len(nodes)):
                product = every(nodes[node, 1])
                for o in range(first, count):
                    if o != pivot:
                        z = load(gaps, o) + nodes[node, 0]
                        p, hazard = normal(z if o < above else -z)
                        product = at_least(product * p, 1e-22)
                        store(hazards, o, hazard)
                term += product
                for o in range(first, count):
                    add(term_slopes, o, product * load(hazards, o))
            combined += term if summed else power * log(term)
            factor = every(_ROOT_TWO) if summed else _ROOT_TWO * power / term
            for o in range(first, count):
                if o != pivot:
                    slope = load(term_slopes, o) * (factor if o < above else -factor)
                    add(trial_slopes, pivot, slope)
                    add(trial_slopes, o, -slope)

        log_attentive = log_attends + (log(combined) if summed else combined)
        lesser = exp(-abs(log_attentive - log_guess))
        log_p, weight = at_least(log_attentive, log_guess) + log(1 + lesser), load(weights, t)
        if len(earlier):
            fresh = exp(log_p)
            p, per_fresh, by_odds = remember(fresh, earlier, t, odds)
            log_p = log(p)
            odds_slope += weight * by_odds
            weight = weight * fresh * per_fresh
        store(each, t, log_p)
        attended = weight * where(log_attentive > log_guess, 1, lesser) / (1 + lesser)
        guessed = weight * where(log_attentive > log_guess, lesser, 1) / (1 + lesser)
        lapse_slope += guessed / lapse - attended / (1 - lapse)
        if summed:
            attended = attended / combined
        for o in range(count):
            add(slopes, index[t, o], attended * load(trial_slopes, o))
            store(trial_slopes, o, 0)
    return lapse_slope, odds_slope


@part
def choose(
    felt: Array,
    index: Array,
    weights: Array,
    earlier: Array,
    recipe: Recipe,
    lapse: Lanes,
    odds: Lanes,
    each: Array,
    slopes: Array,
) -> tuple[Lanes, Lanes]:
    """Write each trial's log probability, and add the slopes of their weighted sum.

    ``index`` names a row of ``felt`` for each option of each trial. ``earlier`` is empty or has two
    rows a trial, those of `Responses.earlier_showings`, and ``odds`` are those of the repeat rate.
    Returns the slopes with respect to the lapse rate and to these odds.
    """
    if index.shape[1] == 2:
        return _two_options(felt, index, weights, earlier, lapse, odds, each, slopes)
    return _more_options(felt, index, weights, earlier, recipe, lapse, odds, each, slopes)
