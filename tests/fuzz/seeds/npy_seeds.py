import file_samples as samples
import numpy as np


def seeds():
    arrays = [np.arange(6).astype(f">{code}").reshape(2, 3) for code in samples.NUMPY_CODES]
    data = samples.numpy_data()
    arrays += [*data["arrays"], data["strings"], data["objects"], np.array([b"ab"]), np.array(1.5)]
    for array in arrays:
        yield samples.numpy_bytes(np.save, array)
    yield samples.numpy_bytes(np.lib.format.write_array, arrays[0], version=(2, 0))
