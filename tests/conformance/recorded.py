"""PyTorch's own samples and error inputs (op_db), as the overloads that they reach."""

import contextlib
import random
from collections import Counter, defaultdict
from itertools import islice

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._python_dispatch import TorchDispatchMode

from conformance.cases import SEED, Case, leaves
from conformance.overloads import public_overloads
from conformance.stock import DTYPES, freeze, name_of

COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
MAX_BYTES = 1 << 16
# Of an entry's first dtype, in any run: late samples reach overloads that early ones do not.
MAX_SAMPLES = 200


def can_travel(leaf):
    if not isinstance(leaf, torch.Tensor):
        return not isinstance(leaf, torch.device) or leaf.type == "cpu"
    if not leaf.is_cpu or leaf.is_quantized or leaf.is_mkldnn or leaf._is_zerotensor():
        return False
    stored = leaf.untyped_storage().nbytes() if leaf.layout == torch.strided else 0
    return max(stored, leaf.numel() * leaf.element_size()) <= MAX_BYTES


def is_composite(operator):
    return torch._C._dispatch_has_kernel_for_dispatch_key(operator.name(), COMPOSITE)


class Recorder(TorchDispatchMode):
    """Keeps an even draw of the calls that it sees, for each overload, source and dtype."""

    def __init__(self, limit):
        super().__init__()
        self.limit, self.random = limit, random.Random(SEED)
        self.kept, self.seen = defaultdict(list), Counter()
        self.source = self.dtype = None
        self.opens_composites = False

    def offer(self, operator, arguments, keywords):
        overload = public_overloads().get(operator.name().removeprefix("aten::"))
        if overload is None or (self.source == "backward") == overload.is_forward:
            return
        if not all(map(can_travel, leaves((arguments, keywords)))):
            return
        key = (overload.name, self.source, self.dtype)
        self.seen[key] += 1
        kept = self.kept[key]
        place = len(kept) if len(kept) < self.limit else self.random.randrange(self.seen[key])
        if place < self.limit:
            frozen = freeze(overload.named(arguments, keywords))
            kept[place : place + 1] = [Case(overload.name, frozen, self.dtype, frozenset(key[1:2]))]

    def __torch_dispatch__(self, operator, _types, arguments=(), keywords=None):
        keywords = keywords or {}
        self.offer(operator, arguments, keywords)
        if not (self.opens_composites and is_composite(operator)):
            return operator(*arguments, **keywords)
        outer, self.source = self.source, "inner"
        try:
            with self:
                return operator._op_dk(COMPOSITE, *arguments, **keywords)
        finally:
            self.source = outer

    @contextlib.contextmanager
    def recording(self, source, dtype):
        self.source, self.dtype = source, name_of(dtype)
        # A call that fails has been recorded by then, and is replayed as an error.
        with self, contextlib.suppress(Exception):
            yield


def apply(function, sample):
    return function(sample.input, *sample.args, **sample.kwargs)


def samples_of(info, dtype, count, requires_grad=False):
    torch.default_generator.manual_seed(SEED)
    return islice(info.sample_inputs_func(info, "cpu", dtype, requires_grad), count)


def record_samples(recorder, info, dtype, count):
    # Layers reach overloads such as nll_loss_forward only from within others.
    recorder.opens_composites = dtype == torch.float32 and info.name.startswith("nn.")
    # Without autograd in the way, the recorder sees composite operators too.
    with torch.inference_mode():
        for sample in samples_of(info, dtype, count):
            for function in (info.op, *(alias.op for alias in info.aliases)):
                with recorder.recording("op_db", dtype):
                    apply(function, sample)
    recorder.opens_composites = False


def record_errors(recorder, info):
    with torch.inference_mode():
        for error in info.error_inputs_func(info, "cpu"):
            with recorder.recording("error input", torch.float32):
                apply(info.op, error.sample_input)


def record_backward(recorder, info, count):
    for sample in samples_of(info, torch.float32, count, requires_grad=True):
        results = leaves(apply(info.op, sample))
        outputs = [item for item in results if getattr(item, "requires_grad", False)]
        with recorder.recording("backward", torch.float32):
            torch.autograd.backward(outputs, [torch.randn_like(output) for output in outputs])


def record(extent):
    """The cases of each overload."""
    recorder = Recorder(extent.cases_kept)
    for info in op_db:
        supported = [dtype for dtype in DTYPES if dtype in info.supported_dtypes("cpu")]
        for place, dtype in enumerate(supported):
            record_samples(recorder, info, dtype, extent.samples_read if place else MAX_SAMPLES)
        if info.error_inputs_func:
            record_errors(recorder, info)
        if info.supports_autograd and torch.float32 in supported:
            record_backward(recorder, info, extent.samples_read)
    cases = defaultdict(list)
    for (name, source, dtype), kept in recorder.kept.items():
        if source != "inner" or (name, "op_db", dtype) not in recorder.kept:
            cases[name] += kept
    return cases
