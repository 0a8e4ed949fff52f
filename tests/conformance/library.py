"""The side under test: the exported C functions. This runs in the harness's worker process."""

from harness.data import Handle

from conformance.cases import OPTIONS, observe


class Library:
    def __init__(self, binding):
        self.binding = binding

    def call(self, overload, arguments):
        name = overload.replace(".", "_")
        function = self.binding.c.functions[f"torchc_{name}"]
        if any(argument["type"] == "Options" for argument in function["arguments"]):
            options = {key: arguments[key] for key in OPTIONS if key in arguments}
            arguments = {key: value for key, value in arguments.items() if key not in OPTIONS}
            arguments |= {"options": options} if options else {}
        returned = self.binding.call(name, **arguments)
        if len(function["results"]) != 1:
            return returned or ()
        declared = function["results"][0]
        if declared["delivery"] == "in_place" and returned != arguments[declared["parameter"]]:
            raise AssertionError(f"{overload} made a second handle for the tensor that it wrote")
        return (returned,)

    def storage(self, data):
        return self.binding.storage(data)

    def view(self, storage, view):
        return self.binding.view(storage, view.dtype, view.shape, view.strides, view.offset)

    def generator(self, seed):
        generator = self.binding.call("generator_new")
        self.binding.call("generator_manual_seed", generator, seed)
        return generator

    def plain(self, leaf):
        return leaf

    def seed(self, seed):
        self.binding.call("random_manual_seed", seed)

    def is_tensor(self, leaf):
        return isinstance(leaf, Handle) and leaf.type == "Tensor"

    def tracked(self, tensor):
        return self.binding.call("tensor_requires_grad", tensor)

    def version(self, tensor):
        return self.binding.call("_version", tensor)

    def gradients(self, outputs, sources, weights):
        return self.binding.call("autograd_grad", outputs, sources, weights, allow_unused=True)

    def describe(self, tensor):
        info = self.binding.info(tensor)
        fields = {key: info[key] for key in ("layout", "shape", "strides", "requires_grad")}
        values = tensor
        if info["dtype"].startswith("q"):
            values = self.binding.call("dequantize_self", tensor)
        fields |= {
            "dtype": info["dtype"],
            "offset": info["storage_offset"],
            "data": self.binding.read(values, info if values is tensor else None).data,
        }
        start = info["data"] and info["data"] - info["storage_offset"] * info["element_size"]
        return fields, self.binding.call("identity", tensor), start


def replay(binding, cases):
    outcomes = [observe(Library(binding), case) for case in cases]
    binding.reset()
    return outcomes
