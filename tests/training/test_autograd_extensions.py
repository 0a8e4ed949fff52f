import pytest
import torch
from harness.data import TorchcError
from harness.errors import fails
from harness.remote import Remote
from training.twin import take_warnings


@pytest.fixture
def x(lib):
    return lib.handle(torch.tensor([2.0, 3.0], requires_grad=True))


def gradient(lib, output, leaf, **options):
    return lib.autograd_grad([lib.sum(output)], [leaf], **options)[0]


def cube(lib, x):
    def forward(context, x):
        lib.function_context_save_for_backward(context, [x, None])
        return lib.pow_Tensor_Scalar(x, 3)

    def backward(context, grad):
        x, nothing = lib.function_context_saved_tensors(context)
        assert nothing is None
        return lib.mul_Tensor(grad, lib.mul_Scalar(lib.mul_Tensor(x, x), 3))

    return lib.autograd_apply_function(forward, backward, (x,))


def test_a_custom_backward_multiplies_by_seven(lib, x):
    output = lib.autograd_apply_function(lambda _, x: x, lambda _, g: lib.mul_Scalar(g, 7), (x,))
    assert lib.read(gradient(lib, output, x)).tolist() == [7, 7]


def test_saved_tensors_serve_a_second_derivative(lib, x):
    first = gradient(lib, cube(lib, x), x, create_graph=True)
    assert lib.read(first).tolist() == [12, 27]
    assert lib.read(gradient(lib, first, x)).tolist() == [12, 18]


def test_a_saved_tensor_that_was_changed_or_freed_is_an_error(lib, x):
    copy = lib.clone(x)
    output = cube(lib, copy)
    lib.mul__Scalar(copy, 2)
    with fails("runtime", "modified by an inplace operation"):
        gradient(lib, output, x)
    output = cube(lib, x)
    gradient(lib, output, x)
    with fails("runtime", "a second time"):
        gradient(lib, output, x)


def test_arguments_and_results_need_not_be_tensors(lib, x):
    def forward(context, factor, x, constant):
        assert not lib.context_is_grad_enabled()
        assert lib.function_context_needs_input_grad(context) == (False, True, False)
        lib.function_context_set(context, "factor", factor)
        lib.function_context_set_materialize_grads(context, False)
        mask = lib.add_Tensor(x, constant)
        lib.function_context_mark_non_differentiable(context, [mask])
        return "label", lib.mul_Scalar(x, factor), mask

    def backward(context, label, grad, mask):
        assert (label, mask) == (None, None)
        return None, lib.mul_Scalar(grad, lib.function_context_get(context, "factor")), None

    label, scaled, mask = lib.autograd_apply_function(forward, backward, (5, x, torch.ones(2)))
    assert (label, lib.tensor_requires_grad(mask)) == ("label", False)
    assert lib.read(gradient(lib, scaled, x)).tolist() == [5, 5]


def test_a_forward_may_work_in_place(lib, x):
    def forward(context, tensor):
        lib.function_context_mark_dirty(context, [tensor])
        return lib.mul__Scalar(tensor, 2)

    copy = lib.clone(x)
    lib.autograd_apply_function(forward, lambda _, grad: lib.mul_Scalar(grad, 2), (copy,))
    assert [t.tolist() for t in lib.read([copy, gradient(lib, copy, x)])] == [[4, 6], [2, 2]]


@pytest.mark.parametrize(
    ("grads", "kind", "match"),
    [
        (torch.ones(2), "runtime", "1 gradients for 2 arguments"),
        ((None, None, torch.ones(2)), "runtime", "3 gradients for 2 arguments"),
        ((None, torch.ones(2)), "runtime", "argument 1, which is no tensor"),
        ((torch.ones(5), None), "runtime", "invalid gradient"),
        (("text", None), "type", "expected tensor"),
    ],
)
def test_wrong_gradients_are_errors(lib, x, grads, kind, match):
    output = lib.autograd_apply_function(lambda _, x, n: x, lambda *_: grads, (x, 1))
    with fails(kind, match):
        gradient(lib, output, x)


def test_a_function_context_that_is_kept_is_harmless(lib, x):
    def forward(context, x):
        with fails("runtime", "only inside the backward"):
            lib.function_context_saved_tensors(context)
        return x, context

    _, context = lib.autograd_apply_function(forward, lambda *_: None, (x,))
    with fails("runtime", "only inside the forward"):
        lib.function_context_save_for_backward(context, [x])


def fail_with_a_tag(*_):
    raise TorchcError("key", "no such gradient", 77)


@pytest.mark.parametrize("where", ["backward", "hook"])
def test_the_caller_of_backward_gets_the_callbacks_error(lib, x, where):
    if where == "hook":
        output = lib.clone(x)
        lib.tensor_register_hook(output, fail_with_a_tag)
    else:
        output = lib.autograd_apply_function(lambda _, x: x, fail_with_a_tag, (x,))
    with fails("key", "^no such gradient$") as caught:
        lib.tensor_backward(lib.sum(output))
    assert caught.value.tag == 77


def test_hooks_run_in_order_until_they_are_removed(lib, x):
    seen = []
    double = lib.tensor_register_hook(x, lambda grad: lib.mul_Scalar(grad, 2))
    lib.tensor_register_hook(x, lambda grad: seen.append(lib.read(grad).tolist()))
    lib.tensor_backward(lib.sum(x))
    lib.hook_remove(double)
    lib.hook_remove(double)
    lib.tensor_backward(lib.sum(x))
    assert seen == [[2, 2], [1, 1]]
    assert lib.read(lib.tensor_grad(x)).tolist() == [3, 3]


def test_hooks_are_checked(lib, x):
    with fails("runtime", "requires gradients"):
        lib.tensor_register_hook(torch.ones(1), lambda grad: None)
    with fails("runtime", "only a leaf"):
        lib.tensor_register_post_accumulate_grad_hook(lib.clone(x), lambda leaf: None)
    lib.tensor_register_hook(x, lambda grad: torch.ones(9))
    with fails("runtime", "changed the size"):
        lib.tensor_backward(lib.sum(x))


def test_an_optimizer_can_step_inside_the_backward_pass(lib, x):
    optimizer = lib.optim_SGD([x], lr=1)
    lib.tensor_register_post_accumulate_grad_hook(x, lambda leaf: lib.optimizer_step(optimizer))
    lib.tensor_backward(lib.sum(x))
    assert lib.read(x).tolist() == [1, 2]


def test_anomaly_detection_names_the_function_and_prints_nothing(capfd):
    with Remote() as lib:

        def backward():
            leaf = lib.handle(torch.tensor([-1.0], requires_grad=True))
            lib.tensor_backward(lib.sum(lib.sqrt(leaf)))

        backward()
        assert take_warnings(lib) == []
        lib.autograd_set_detect_anomaly(True)
        assert lib.autograd_is_anomaly_enabled() and lib.autograd_is_anomaly_check_nan_enabled()
        with fails("runtime", "'SqrtBackward0' returned nan"):
            backward()
        (warning,) = take_warnings(lib)
        assert "SqrtBackward0" in warning and "torchc_sqrt" in warning
    assert capfd.readouterr() == ("", "")
