"""Chooses the cases of each overload, and asks the oracle about each."""

import random
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations, islice

from conformance import derived, variants
from conformance.cases import SEED, Seen, leaves
from conformance.overloads import public_overloads
from conformance.stock import DTYPES, expect, name_of

SPARE_ATTEMPTS = 6


@dataclass(frozen=True)
class Extent:
    samples_read: int  # of each op_db entry, in each dtype but the first
    cases_kept: int  # of each overload and dtype
    variants: int  # of each kind, for each overload and dtype


SEEDED = Extent(samples_read=4, cases_kept=2, variants=1)
FULL = Extent(samples_read=200, cases_kept=24, variants=4)


def take(items, count):
    return list(islice(items, count))


def has_values(outcome):
    """Whether there is more to compare than an error or an empty tensor."""
    return any(
        bool(leaf.data) if isinstance(leaf, Seen) else leaf is not None
        for leaf in leaves(outcome.results or tuple(outcome.arguments.values()))
    )


def likeness(overload, other):
    """A sort key: the same name and the same inputs come first."""
    ours, theirs = ({(p.name, p.type) for p in each.inputs} for each in (overload, other))
    return (other.base.rstrip("_") != overload.base.rstrip("_"), len(ours - theirs), len(theirs))


class Trials:
    """One overload's cases, each with the outcome that PyTorch gives."""

    def __init__(self, overload, extent):
        self.overload, self.extent = overload, extent
        self.random = random.Random(f"{SEED} {overload.name}")
        self.all, self.accepted = [], []

    def attempt(self, case, keep_error=False):
        if case is None:
            return False
        if self.overload.outs or self.overload.in_place:
            case = case.changed("out=" if self.overload.outs else "in place")
        outcome = expect(case)
        if outcome is None or (outcome.error and not keep_error):
            return False
        self.all.append((case, outcome))
        if has_values(outcome):
            self.accepted.append((case, outcome))
        return has_values(outcome)

    def first_accepted(self, attempts, count=1):
        return take(filter(self.attempt, attempts), count)

    def vary(self, change, *arguments, dtype=None):
        """Adds changed cases that PyTorch accepts."""
        cases = [c for c, _ in self.accepted if dtype in (None, c.dtype) and not c.differentiated]
        chosen = self.random.sample(cases, min(len(cases), self.extent.variants + 2))
        changed = (self.first_accepted(change(case, *arguments)) for case in chosen)
        take(filter(None, changed), self.extent.variants)

    def dtypes(self):
        return list(dict.fromkeys(case.dtype for case, _ in self.accepted))

    def adapted(self, case, outcome):
        case = derived.from_relative(self.overload, case, self.random)
        if case is None or not self.overload.outs:
            return case
        return derived.with_outs(case, outcome.results, self.random)

    def borrow(self, relative):
        """Takes a relative's cases of each dtype, and some that fail."""
        share = max(self.extent.cases_kept // 2, 1)
        for dtype in relative.dtypes():
            pairs = [pair for pair in relative.accepted if pair[0].dtype == dtype]
            chosen = self.random.sample(pairs, min(len(pairs), share + SPARE_ATTEMPTS))
            self.first_accepted((self.adapted(*pair) for pair in chosen), share)
        for pair in relative.accepted:
            if pair[0].tags == {"written"}:
                self.attempt(self.adapted(*pair))
        errors = [pair for pair in relative.all if "error input" in pair[0].tags]
        for pair in errors[:share]:
            self.attempt(self.adapted(*pair), keep_error=True)

    def guess(self):
        attempts = list(derived.from_schema(self.overload, self.random))
        if not self.first_accepted(attempts, self.extent.cases_kept):
            self.attempt(attempts[0], keep_error=True)

    def fill_dtypes(self):
        present = self.dtypes()
        for dtype in DTYPES:
            if name_of(dtype) not in present:
                self.vary(variants.in_dtype, dtype, dtype=present[0])

    def fill_arguments(self):
        """Gives each argument with a default another value, at least once."""
        for parameter in self.overload.inputs:
            given = (case.arguments.get(parameter.name) for case, _ in self.accepted)
            if not parameter.required and all(v in (None, parameter.default) for v in given):
                self.vary(variants.with_argument, parameter, self.random)

    def tell_arguments_apart(self):
        """Two arguments of one type that are equal in every case could be swapped unseen."""
        for pair in combinations(self.overload.inputs, 2):
            for parameter in pair:
                if pair[0].type == pair[1].type and self.always_equal(*pair):
                    self.vary(variants.with_argument, parameter, self.random)

    def always_equal(self, first, second):
        return all(
            case.arguments.get(first.name, first.default)
            == case.arguments.get(second.name, second.default)
            for case, _ in self.accepted
        )

    def add_variants(self):
        self.fill_dtypes()
        self.fill_arguments()
        self.tell_arguments_apart()
        self.vary(variants.without_defaults)
        for dtype in self.dtypes()[: self.extent.variants * 2]:
            self.vary(variants.non_contiguous, dtype=dtype)
            if not self.overload.outs:
                self.vary(variants.with_gradients, dtype=dtype)


def plan_family(overloads, given, extent):
    """Functional overloads with samples go first, since the others borrow from them."""
    done = []
    for overload in sorted(
        overloads, key=lambda o: (bool(o.outs), o.in_place, not given.get(o.name))
    ):
        trials = Trials(overload, extent)
        for case in given.get(overload.name, ()):
            trials.attempt(case, keep_error=True)
        relatives = sorted(done, key=lambda other: likeness(overload, other.overload))
        is_written = any("written" in case.tags for case, _ in trials.accepted)
        is_twin = (overload.outs or overload.in_place) and not is_written
        for place, relative in enumerate(r for r in relatives if r.accepted):
            if not trials.accepted or (is_twin and place == 0):
                trials.borrow(relative)
        if not trials.accepted and overload.is_forward:
            trials.guess()
        if trials.accepted and overload.is_forward:
            trials.add_variants()
        done.append(trials)
    return done


def families():
    grouped = defaultdict(list)
    for overload in public_overloads().values():
        grouped[overload.family].append(overload)
    return list(grouped.values())
