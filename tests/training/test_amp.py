import pytest
import torch
from harness.errors import fails
from training.twin import Twin, assert_same


def test_autocast_lowers_products_and_leaves_gradients_wide(lib):
    weight, data = torch.randn(4, 3, requires_grad=True), torch.randn(2, 3)
    with torch.autocast("cpu", torch.bfloat16):
        expected = torch.nn.functional.linear(data, weight)
    expected.sum().backward()

    ours = lib.handle(weight)
    lib.context_set_autocast("cpu", torch.bfloat16)
    assert (lib.context_get_autocast("cpu"), lib.context_get_autocast("cuda")) == (
        torch.bfloat16,
        None,
    )
    output = lib.linear(data, ours)
    lib.context_set_autocast("cpu", None)
    lib.tensor_backward(lib.sum(output))
    assert_same(lib.read([output, lib.tensor_grad(ours)]), [expected, weight.grad])
    assert lib.tensor_dtype(lib.linear(data, ours)) == torch.float32
    with fails("value", "float16 or bfloat16"):
        lib.context_set_autocast("cpu", torch.float64)


def test_autocast_sees_weights_that_a_step_has_changed(lib):
    weight = lib.handle(torch.ones(1, 1, requires_grad=True))
    optimizer = lib.optim_SGD([weight], lr=0.5)
    lib.context_set_autocast("cpu", torch.bfloat16)
    lib.tensor_backward(lib.sum(lib.linear(torch.ones(1), weight)))
    lib.optimizer_step(optimizer)
    assert lib.read(lib.linear(torch.ones(1), weight)).tolist() == [0.5]


def test_the_scaler_follows_python_through_overflows_and_a_reload(lib):
    options = {"init_scale": 1000.0, "growth_factor": 3.0, "growth_interval": 3}
    twin = Twin(lib, "Adam", tensors=[torch.randn(6)])
    (param,), (handle,) = twin.params, twin.handles
    python, ours = torch.amp.GradScaler("cpu", **options), lib.amp_GradScaler(**options)
    for step in range(16):
        overflows = step in (1, 6, 7)
        data = torch.randn(6) * (3e38 if overflows else 1)
        twin.python.zero_grad()
        lib.optimizer_zero_grad(twin.ours)
        python.scale(param.dot(data)).backward()
        lib.tensor_backward(lib.grad_scaler_scale(ours, lib.dot(handle, data)))
        if step % 4 == 0:
            python.unscale_(twin.python)
            lib.grad_scaler_unscale_(ours, twin.ours)
            assert_same(lib.read(lib.tensor_grad(handle)), data)
        python.step(twin.python)
        assert lib.grad_scaler_step(ours, twin.ours) != overflows
        python.update()
        lib.grad_scaler_update(ours)
        assert lib.grad_scaler_state_dict(ours) == python.state_dict()
        if step == 9:
            ours = lib.amp_GradScaler()
            lib.grad_scaler_load_state_dict(ours, python.state_dict())
    twin.check_parameters(rtol=1e-5, atol=1e-6)


def test_the_scalers_calls_must_come_in_order(lib):
    twin, scaler = Twin(lib, "SGD"), lib.amp_GradScaler()
    with fails("runtime", "no loss has been scaled"):
        lib.grad_scaler_step(scaler, twin.ours)
    lib.tensor_backward(lib.grad_scaler_scale(scaler, lib.sum(twin.handles[0])))
    with fails("runtime", "update must follow step"):
        lib.grad_scaler_update(scaler)
    lib.grad_scaler_unscale_(scaler, twin.ours)
    with fails("runtime", "already unscaled"):
        lib.grad_scaler_unscale_(scaler, twin.ours)
    lib.grad_scaler_step(scaler, twin.ours)
    with fails("runtime", "already stepped"):
        lib.grad_scaler_step(scaler, twin.ours)
    lib.grad_scaler_update(scaler, 8)
    assert lib.grad_scaler_get_scale(scaler) == 8


def test_a_disabled_scaler_only_steps(lib):
    twin, scaler = Twin(lib, "SGD"), lib.amp_GradScaler(enabled=False)
    assert lib.read(lib.grad_scaler_scale(scaler, torch.tensor(3.0))) == 3
    twin.set_gradients()
    twin.python.step()
    lib.grad_scaler_step(scaler, twin.ours)
    lib.grad_scaler_update(scaler)
    twin.check_parameters()


@pytest.mark.parametrize(
    "option",
    {"init_scale": 0, "growth_factor": 1, "backoff_factor": 1, "growth_interval": 0}.items(),
)
def test_a_bad_option_of_the_scaler_is_named(lib, option):
    with fails("value", f"invalid {option[0]}"):
        lib.amp_GradScaler(**dict([option]))
