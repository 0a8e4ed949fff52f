"""Random steps that alias and mutate, with random changes between their calls.

This runs in the harness's worker process, so it does not import torch.
"""

import random

SIDE = 3
SHAPE = [SIDE, SIDE]


class World:
    """All that a step can reach. Every tensor in it is SIDE by SIDE."""

    def __init__(self, binding, seed):
        self.binding = binding
        self.random_manual_seed(seed)
        self.block = self.randn([4, SIDE, SIDE])
        self.state = [self.select_int(self.block, 0, 0), self.fresh(), self.fresh()]
        self.layer = self.nn_Linear(SIDE, SIDE)
        self.model = self.nn_Sequential([self.layer, self.nn_Dropout(0.3), self.nn_Tanh()])
        self.module_register_buffer(self.model, "average", self.fresh())
        self.weight = self.module_get_parameter(self.layer, "weight")
        self.optimizer = self.optim_SGD(self.module_parameters(self.model), lr=0.1, momentum=0.5)
        self.carried, self.gradient_buffer = self.fresh(), self.fresh()
        self.kept = []

    def __getattr__(self, name):
        return lambda *arguments, **keywords: self.binding.call(name, *arguments, **keywords)

    def fresh(self):
        return self.randn(SHAPE)

    def keep(self, tensor):
        """It outlives the step's scope."""
        self.scope_detach(tensor)
        self.kept.append(tensor)
        return tensor

    def average(self):
        return self.module_get_buffer(self.model, "average")

    def snapshot(self, tensors):
        parameters = self.module_parameters(self.model)
        gradients = map(self.tensor_grad, parameters)
        everything = [*tensors, self.block, *self.state, self.average(), self.carried]
        everything += [self.gradient_buffer, *parameters, *gradients]
        return [tensor and self.binding.read(tensor).data for tensor in everything]


def write(w, target, source):
    """Both may lie anywhere, and LibTorch refuses a write that overlaps its source in part."""
    return w.add__Tensor(w.mul__Scalar(target, 0.5), w.tanh(source))


def train(w, a, clip):
    w.optimizer_zero_grad(w.optimizer)
    w.tensor_backward(w.sum(w.square(w.module_forward(w.model, w.clone(a)))))
    gradient = w.tensor_grad(w.weight)
    clip(gradient)
    w.optimizer_step(w.optimizer)
    return w.clone(gradient)


def accumulate(w, a):
    w.tensor_backward(w.sum(w.sigmoid(w.module_forward(w.model, w.clone(a)))))
    return w.clone(w.tensor_grad(w.weight))


def straight_through(w, a):
    value = w.mul_Scalar(a, 0.3)
    w.set_data(value, w.sign(w.data(value)))
    return value


def carry(w, a):
    w.carried = w.keep(w.tanh(w.add_Tensor(w.carried, a)))
    return w.clone(w.carried)


def replace_buffer(w, a):
    w.module_register_buffer(w.model, "average", w.lerp_Scalar(w.average(), a, 0.1))
    return w.average()


def assign_data(w, a):
    w.set_data(w.state[1], w.lerp_Scalar(w.data(w.state[1]), a, 0.1))
    return w.state[1]


def swap_weight(w, a, rebind):
    """As when an average of the weights is tried, and the weights are then put back."""
    saved = w.data(w.state[0])
    rebind(w.state[0], w.clone(a))
    result = w.neg(w.state[0])
    rebind(w.state[0], saved)
    return result


def add_to_a_number(w, a):
    total = w.add__Tensor(w.tensor_from_number(0.0), w.sum(a))
    return w.mul_Tensor(a, total)


def clear_into_buffer(w, a):
    w.tensor_set_grad(w.weight, w.zero_(w.gradient_buffer))
    return accumulate(w, a)


def predict(w, a):
    return w.detach(w.module_forward(w.model, a))


def predict_in_eval_mode(w, a):
    was_training = w.module_is_training(w.model)
    w.module_eval(w.model)
    result = predict(w, a)
    w.module_train(w.model, was_training)
    return result


# Each takes the world, two tensors and the step's number argument, and gives a tensor.
REPLAYABLE = {
    "add": lambda w, a, b, n: w.tanh(w.add_Tensor(a, b)),
    "product": lambda w, a, b, n: w.tanh(w.mm(a, b)),
    "sign of the number": lambda w, a, b, n: w.copysign_Scalar(a, n),
    "transpose": lambda w, a, b, n: w.t(a),
    "copy or alias": lambda w, a, b, n: w.contiguous(a),
    "reshape": lambda w, a, b, n: w.reshape(w.reshape(a, [-1]), SHAPE),
    "data": lambda w, a, b, n: w.data(a),
    "start of the storage": lambda w, a, b, n: w.as_strided(a, SHAPE, [SIDE, 1], 0),
    "draw in memory order": lambda w, a, b, n: w.rand_like(a),
    "write": lambda w, a, b, n: write(w, a, b),
    "write a row": lambda w, a, b, n: (w.neg_(w.select_int(a, 0, 1)), a)[1],
    "write to out": lambda w, a, b, n: w.tanh_out(w.clone(b), a),
    "state": lambda w, a, b, n: w.state[0],
    "state's data": lambda w, a, b, n: w.data(w.state[1]),
    "state's dtype": lambda w, a, b, n: w.to_dtype(w.type_as(a, w.state[2]), "float32"),
    "buffer": lambda w, a, b, n: w.average(),
    "rate": lambda w, a, b, n: w.mul_Scalar(a, w.optimizer_get_option(w.optimizer, "lr")),
    "straight through": lambda w, a, b, n: straight_through(w, a),
    "predict": lambda w, a, b, n: predict(w, a),
    "predict in eval mode": lambda w, a, b, n: predict_in_eval_mode(w, a),
    "accumulate": lambda w, a, b, n: accumulate(w, a),
    "clear into a buffer": lambda w, a, b, n: clear_into_buffer(w, a),
    "train": lambda w, a, b, n: train(w, a, lambda gradient: None),
    "train and clip": lambda w, a, b, n: train(
        w, a, lambda gradient: w.set_data(gradient, w.clamp(w.data(gradient), -0.1, 0.1))
    ),
}
# These change the host's own state, so the step has to run each time.
UNREPLAYABLE = {
    "carry": lambda w, a, b, n: carry(w, a),
    "replace the buffer": lambda w, a, b, n: replace_buffer(w, a),
    "assign to data": lambda w, a, b, n: assign_data(w, a),
    "swap by data": lambda w, a, b, n: swap_weight(w, a, w.set_data),
    "swap by set_": lambda w, a, b, n: swap_weight(w, a, w.set__source_Tensor),
    "add to a number": lambda w, a, b, n: add_to_a_number(w, a),
}
INSTRUCTIONS = REPLAYABLE | UNREPLAYABLE

CHANGES = {
    "state's values": lambda w: w.normal_(w.block),
    "state's data": lambda w: w.set_data(w.state[1], w.t(w.fresh())),
    "state's dtype": lambda w: w.set_data(w.state[2], w.to_dtype(w.state[2], "float16")),
    "buffer": lambda w: w.module_register_buffer(w.model, "average", w.fresh()),
    "child": lambda w: w.module_set_at(w.model, 2, w.nn_Sigmoid()),
    "mode": lambda w: w.module_train(w.model, not w.module_is_training(w.model)),
    "option": lambda w: w.module_set_option(w.module_at(w.model, 1), "p", 0.6),
    "hook": lambda w: w.tensor_register_hook(w.weight, w.neg),
    "rate": lambda w: w.optimizer_set_option(w.optimizer, "lr", 0.02),
    "another gradient": lambda w: w.tensor_set_grad(w.weight, w.fresh()),
    "no gradients": lambda w: w.module_zero_grad(w.model),
}

ARGUMENTS = {
    "apart": lambda w, call: (w.fresh(), w.fresh()),
    "transposed": lambda w, call: (w.t(w.fresh()), w.fresh()),
    "with gaps": lambda w, call: (w.select_int(w.randn([*SHAPE, 2]), 2, 1), w.fresh()),
    "twice": lambda w, call: (w.fresh(),) * 2,
    "aliases": lambda w, call: (x := w.fresh(), w.alias(x)),
    "the state": lambda w, call: (w.state[0], w.fresh()),
    "in the state's storage": lambda w, call: (w.select_int(w.block, 0, call % 4), w.fresh()),
}

CALLS = 16
# Enough for a step to be recorded after any change, and then replayed.
QUIET_CALLS = 6


def plan(seed):
    """A program, and for each call the change before it, its kind of arguments and its number."""
    draw = random.Random(seed)
    names = draw.choices(list(REPLAYABLE), k=draw.randint(3, 8))
    if draw.random() < 0.2:
        names.insert(draw.randrange(len(names)), draw.choice(list(UNREPLAYABLE)))
    program = [(name, *draw.choices(range(2 + place), k=2)) for place, name in enumerate(names)]
    kinds, numbers = draw.sample(list(ARGUMENTS), 2), draw.choice([(0.0, -0.0), (1, 1), (1, 1)])
    calls = [
        (
            draw.choice(list(CHANGES)) if draw.random() < 0.2 else None,
            draw.choices(kinds, (3, 1))[0],
            draw.choices(numbers, (3, 1))[0],
        )
        for _ in range(CALLS)
    ]
    return program, calls + [(None, "apart", 1)] * QUIET_CALLS


def run(binding, seed, is_captured):
    """All that can be seen after each call, and the number of replays."""
    program, calls = plan(seed)
    world = World(binding, seed)

    def step(x, y, number):
        values = [x, y]
        for name, first, second in program:
            values.append(INSTRUCTIONS[name](world, values[first], values[second], number))
        return [world.clone(value) for value in values]

    capture, seen = world.capture_new(step), []
    for call, (change, kind, number) in enumerate(calls):
        if change:
            CHANGES[change](world)
        given = (*ARGUMENTS[kind](world, call), number)
        results = world.capture_run(capture, given) if is_captured else step(*given)
        seen.append(world.snapshot([*results, *given[:2]]))
    replays = world.capture_stats(capture)["replays"]
    for tensor in world.kept:
        world.release(tensor)
    binding.reset()
    return seen, replays
