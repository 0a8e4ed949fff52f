"""python -m conformance [PATTERN]; TORCHC_CONFORMANCE=full chooses the whole run."""

import faulthandler
import os
import re
import sys
import warnings
from collections import Counter

import torch
from harness.remote import Remote

from conformance import plan, recorded, uncovered, written
from conformance.compare import differences, order_differences
from conformance.refusals import is_refusal
from conformance.repeatable import is_repeatable, paint_new_memory


class Report:
    def __init__(self):
        self.compared, self.faults = [], []
        self.tags, self.dtypes = Counter(), Counter()
        self.mismatches = self.undefined = self.refused = 0

    def replay(self, library, trials):
        overload, listed = trials.overload, uncovered.entries().get(trials.overload.name)
        by_value = listed is None or listed.check != "all_but_values"
        cases = [case for case, _ in trials.all]
        try:
            outcomes = library.request("run", "conformance.library", "replay", cases)
        except Exception as error:
            self.mismatches += 1
            print(f"MISMATCH {overload.name}: {error!r}")
            return
        found, has_values = [], False
        for (case, expected), actual in zip(trials.all, outcomes, strict=True):
            difference = next(differences(actual, expected, by_value), None)
            if difference and is_refusal(overload, actual):
                self.refused += 1
                continue
            if difference and not is_repeatable(case, expected, by_value):
                self.undefined += 1
                continue
            found += [(case, difference)] if difference else []
            has_values |= plan.has_values(expected)
            self.tags.update(case.tags | {"errors" if expected.error else "results"})
            self.dtypes[case.dtype] += 1
        self.mismatches += len(found)
        for case, difference in found[:1]:
            print(f"MISMATCH {overload.name} ({len(found)} of {len(cases)} cases): {difference}")
            print(f"  {', '.join(sorted(case.tags))}: {case.arguments}")
        self.compared += [overload] * (has_values and by_value)
        self.faults += order_differences(overload)
        if overload.is_forward:
            self.faults += uncovered.faults(overload, has_values)

    def summary(self, overloads):
        def listing(counts):
            return ", ".join(f"{name} {count}" for name, count in counts.most_common())

        def share(is_forward):
            compared = sum(overload.is_forward == is_forward for overload in self.compared)
            return f"{compared} of {sum(o.is_forward == is_forward for o in overloads)} overloads"

        yield from self.faults
        yield f"{self.dtypes.total()} cases: {listing(self.tags)}"
        yield f"dtypes: {listing(self.dtypes)}"
        yield f"left out, as PyTorch reads uninitialized memory in them: {self.undefined} cases"
        yield f"refused on purpose, as PyTorch gets them wrong: {self.refused} cases"
        yield f"backward operators, called directly: {share(False)}"
        yield f"conformance: {share(True)}, {self.mismatches} mismatches"


def main(pattern=""):
    faulthandler.enable()
    warnings.simplefilter("ignore")
    extent = plan.FULL if os.environ.get("TORCHC_CONFORMANCE") == "full" else plan.SEEDED
    given = recorded.record(extent)
    for case in written.cases():
        given[case.overload].append(case)
    # torchc checks them by default.
    torch.sparse.check_sparse_tensor_invariants.enable()
    paint_new_memory()
    report, overloads = Report(), []
    report.faults += uncovered.unknown_names()
    with Remote() as library:
        for family in plan.families():
            if any(re.search(pattern, overload.name) for overload in family):
                overloads += family
                for trials in plan.plan_family(family, given, extent):
                    report.replay(library, trials)
    print(*report.summary(overloads), sep="\n")
    return bool(report.mismatches or report.faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
