# frozen_string_literal: true

require_relative "test_helper"

class AutogradTest < TorchTest
  class Scale < Torch::Autograd::Function
    def self.forward(ctx, input, settings)
      ctx.save_for_backward(input)
      ctx.settings = settings
      input * 1
    end

    def self.backward(ctx, gradient)
      ctx.settings[:before]&.call
      [gradient * ctx.settings.fetch(:factor) * ctx.saved_tensors.first, nil]
    end
  end

  def leaf = Torch.ones(2, requires_grad: true)

  def backward_with(&before) = Torch.enable_grad { Scale.apply(leaf, { factor: 1, before: }).sum }.backward

  def test_backward
    x = leaf
    assert_equal [nil, nil, "NegBackward0"], [x.grad, x.grad_fn, (-x).grad_fn]
    (x * x).sum.backward
    (x * 3).backward(tensor([1.0, 2.0]))
    assert_values [5.0, 8.0], x.grad
  end

  def test_assigning_a_gradient
    x = leaf
    [Torch.ones(2, dtype: :double), Torch.ones(3), Torch.ones(2, device: "meta"), 1].each do |bad|
      assert_raises(ArgumentError) { x.grad = bad }
    end
    x.grad = Torch.zeros(2)
    assert_values [0.0, 0.0], x.grad
    x.grad = nil
    assert_nil x.grad
  end

  def test_flags_and_data
    x = Torch.ones(2)
    assert_same x, x.requires_grad!
    assert_equal [true, true, false], [x.requires_grad, x.requires_grad?, x.data.requires_grad]
    x.data = Torch.zeros(3)
    x.requires_grad = false
    assert_equal [[0.0] * 3, false], [x.to_a, x.requires_grad?]
  end

  def test_modes_nest_and_are_restored
    Torch.no_grad do
      refute_predicate leaf * 2, :requires_grad?
      assert Torch.enable_grad { leaf * 2 }.requires_grad?
    end
    assert_raises(ZeroDivisionError) { Torch.set_grad_enabled(false) { 1 / 0 } }
    assert_predicate Torch, :grad_enabled?
    assert Torch.inference_mode { Torch.ones(1) }.inference?
  end

  def test_modes_belong_to_the_thread_or_fiber
    fiber = Fiber.new do
      Torch.set_grad_enabled(false)
      loop { Fiber.yield((leaf * 2).requires_grad?) }
    end
    assert_equal [false, true, false], [fiber.resume, (leaf * 2).requires_grad?, fiber.resume]
    assert(Torch.no_grad { Thread.new { (leaf * 2).requires_grad? }.value })
  end

  def test_autocast
    x = Torch.ones(2, 2)
    assert_equal %i[bfloat16 float32 float32],
                 [Torch.autocast { x.mm(x) }, Torch.autocast do
                                                Torch.autocast(enabled: false) do
                                                  x.mm(x)
                                                end
                                              end, x.mm(x)].map(&:dtype)
  end

  def test_custom_function
    x = leaf
    loss = Scale.apply(x, { factor: 7 }).sum
    collect
    assert_values [7.0, 7.0], Torch::Autograd.grad(loss, x).first
  end

  def test_an_exception_passes_through_backward_as_itself
    error = KeyError.new("mine")
    assert_same error, assert_raises(KeyError) { backward_with { raise error } }
    assert_raises(Torch::Error::Index) { backward_with { backward_with { tensor(1)[0] } } }
    assert_equal 5, catch(:done) { backward_with { throw :done, 5 } }
    assert_raises(LocalJumpError) { backward_with { break } }
  end

  def test_tensor_hooks
    x = leaf
    hook = x.register_hook { |gradient| gradient * 3 }
    collect
    x.sum.backward
    hook.remove
    x.sum.backward
    assert_values [4.0, 4.0], x.grad
  end

  def test_hooks_that_refer_to_their_own_graph_are_collected
    [[:register_hook, true], [:register_hook, false], [:register_post_accumulate_grad_hook, true]].each do |name, pass|
      assert_no_leak do
        x = leaf
        x.public_send(name) { x.detach && nil }
        hidden = x * x
        hidden.register_hook { hidden.detach }
        hidden.sum.backward if pass
      end
    end
  end

  def test_a_hook_lives_while_any_pass_can_reach_it
    seen = []
    watch = ->(tensor, name) { tensor.tap { tensor.register_hook { (seen << name) && nil } } }
    losses = optimizer = squared = nil
    apart do
      losses = watch[leaf, :shared].then { |x| [x.sum, watch[x * 2, :hidden].sum.freeze] }
      optimizer = Torch::Optim::SGD.new([watch[leaf, :optimized]])
      squared = leaf.tap { |x| watch[x * x, :in_gradient].then { |y| (y * y).sum.backward(create_graph: true) } }
    end
    roots = [-> { losses[0] }, -> { losses[1] }, -> { optimizer.param_groups[0][:params][0] }, -> { squared.grad }]
    roots.each do |root|
      collect
      apart { root.call.sum.backward }
    end
    assert_equal %i[in_gradient shared hidden shared optimized in_gradient], seen
  end

  def test_graphs_with_callbacks_are_collected
    assert_no_leak { Scale.apply(leaf, { factor: 1 }) }
    assert_no_leak do
      hidden = leaf * 2
      hidden.register_hook { |gradient| gradient * hidden.detach }
      hidden.sum.backward
    end
  end
end
