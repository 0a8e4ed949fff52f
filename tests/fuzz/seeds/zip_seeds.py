import zipfile

import file_samples as samples
import numpy as np
import torch


def seeds():
    # Without checksums, a change to a pickle gets past the zip layer.
    for checksums in True, False:
        torch.serialization.set_crc32_options(checksums)
        yield samples.torch_bytes(samples.views())
        yield samples.torch_bytes(torch.ones(2))
    for save in np.savez, np.savez_compressed:
        yield samples.numpy_bytes(save, a=np.arange(9), b=np.array(["x"]), c=np.array([None]))
    torch.serialization.set_crc32_options(True)
    entries = samples.zip_entries(samples.torch_bytes(torch.ones(2)))
    yield samples.zip_bytes(entries | {"archive/byteorder": b"big"}, zipfile.ZIP_DEFLATED)
    zipfile.ZIP64_LIMIT = 0
    yield samples.zip_bytes(entries)
