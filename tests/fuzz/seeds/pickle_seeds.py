import argparse

import file_samples as samples
import torch


def seeds():
    groups = samples.python_data(), samples.special_tensors(), samples.numpy_data()
    groups += samples.sparse_tensors(), samples.quantized_tensors()
    items = [item for group in groups for item in group.values()]
    items += [samples.checkpoint(), samples.views(), samples.containers(), samples.trained()[0]]
    items += [samples.pattern(torch.uint16), torch.empty(2, device="meta"), -(2**100)]
    items += [{"args": argparse.Namespace(a=1)}, torch.ones(2).untyped_storage()]
    for item in items:
        for protocol in 2, 5:
            yield samples.torch_bytes(item, legacy=True, pickle_protocol=protocol)
