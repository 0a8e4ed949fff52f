"""A run that is stopped, saved and resumed in a new process ends as one that never stopped."""

import pytest
import torch
from harness.remote import Remote
from training.twin import OPTIMIZERS, assert_same

DATA = torch.Generator().manual_seed(0)
INPUTS, TARGETS = torch.randn(22, 6, generator=DATA), torch.randn(22, 3, generator=DATA)
STOP, END = 8, 17


class Run:
    def __init__(self, lib, name, seed):
        self.lib, self.name = lib, name
        lib.random_manual_seed(seed)
        self.model = lib.nn_Sequential([lib.nn_Linear(6, 9, False), lib.nn_Linear(9, 3, False)])
        options = {"SGD": {"momentum": 0.9}, "LBFGS": {"max_iter": 2}, "ASGD": {"t0": 2}}
        make = getattr(lib, f"optim_{name}")
        self.optimizer = make(lib.module_parameters(self.model), **options.get(name, {}))
        phases = [
            lib.lr_scheduler_LinearLR(self.optimizer),
            lib.lr_scheduler_CosineAnnealingLR(self.optimizer, 20),
        ]
        self.parts = {
            "module": self.model,
            "optimizer": self.optimizer,
            "scheduler": lib.lr_scheduler_SequentialLR(self.optimizer, phases, [5]),
            "data_loader": lib.data_DataLoader([INPUTS, TARGETS], 4, True),
            "grad_scaler": lib.amp_GradScaler(1000, growth_interval=3),
        }

    def train(self, steps):
        lib, scaler = self.lib, self.parts["grad_scaler"]
        for _ in range(steps):
            while not (batch := lib.data_loader_next(self.parts["data_loader"])):
                pass

            def loss(batch=batch):
                lib.optimizer_zero_grad(self.optimizer)
                output = lib.module_forward(self.model, lib.dropout(batch[0], 0.2, True))
                return lib.mse_loss(output, batch[1])

            def closure():
                lib.tensor_backward(value := loss())
                return value

            if self.name == "LBFGS":
                lib.optimizer_step_closure(self.optimizer, closure)
            else:
                lib.tensor_backward(lib.grad_scaler_scale(scaler, loss()))
                for weight in lib.module_parameters(self.model) * (self.name == "SparseAdam"):
                    lib.tensor_set_grad(weight, lib.to_sparse(lib.tensor_grad(weight)))
                lib.grad_scaler_step(scaler, self.optimizer)
                lib.grad_scaler_update(scaler)
            lib.scheduler_step(self.parts["scheduler"])

    def state(self):
        lib = self.lib
        state = {kind: getattr(lib, f"{kind}_state_dict")(it) for kind, it in self.parts.items()}
        return state | {"random": lib.generator_get_state(lib.generator_default()), "step": 2**40}

    def load(self, state):
        for kind, part in self.parts.items():
            getattr(self.lib, f"{kind}_load_state_dict")(part, state[kind])
        self.lib.generator_set_state(self.lib.generator_default(), state["random"])


@pytest.fixture(scope="module")
def new_process():
    with Remote() as lib:
        yield lib


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_resumed_run_ends_bit_for_bit_the_same(lib, new_process, tmp_path, name):
    path = str(tmp_path / "checkpoint.pt")
    whole = Run(lib, name, seed=1)
    whole.train(STOP)
    lib.io_save(whole.state(), path)
    assert_same(torch.load(path, weights_only=True), lib.read(whole.state()), rtol=0, atol=0)
    whole.train(END - STOP)

    resumed = Run(new_process, name, seed=2)
    resumed.load(new_process.io_load(path))
    resumed.train(END - STOP)
    assert_same(new_process.read(resumed.state()), lib.read(whole.state()), rtol=0, atol=0)


def test_a_checkpoint_file_of_pythons_resumes_here(lib, tmp_path):
    model = torch.nn.Linear(6, 3)
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.1)
    scheduler = torch.optim.lr_scheduler.MultiStepLR(optimizer, [2, 4])
    path = tmp_path / "checkpoint.pt"
    for step in range(6):
        if step == 3:
            torch.save([part.state_dict() for part in (model, optimizer, scheduler)], path)
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(model(INPUTS), TARGETS).backward()
        optimizer.step()
        scheduler.step()

    module = lib.nn_Linear(6, 3)
    optimizer = lib.optim_AdamW(lib.module_parameters(module))
    scheduler = lib.lr_scheduler_MultiStepLR(optimizer, [])
    states = lib.io_load(str(path))
    lib.module_load_state_dict(module, states[0])
    lib.optimizer_load_state_dict(optimizer, states[1])
    lib.scheduler_load_state_dict(scheduler, states[2])
    for _ in range(3):
        lib.optimizer_zero_grad(optimizer)
        lib.tensor_backward(lib.mse_loss(lib.module_forward(module, INPUTS), TARGETS))
        lib.optimizer_step(optimizer)
        lib.scheduler_step(scheduler)
    assert_same(lib.read(lib.module_state_dict(module)), model.state_dict())
