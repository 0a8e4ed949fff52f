import json


def seeds():
    for shard in "model-1.safetensors", "sub/./b.bin", "../b", "/b":
        index = {"metadata": {"total_size": 1.5e3}, "weight_map": {"a": "a.bin", "b": shard}}
        yield json.dumps(index).encode()
