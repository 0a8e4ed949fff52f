// The yardsticks for what Go and Rust add to each feature.
#include <array>
#include <memory>

#include "training.h"

namespace bench {
namespace {

constexpr int64_t kLong = 1'000'000;

torchc_tensor randn(const std::vector<int64_t>& shape) {
  return torchc_randn(context(), shape.data(), std::ssize(shape), TORCHC_NO_OPTIONS);
}

// In scopes of a hundred, as a small model's operators would be.
const Registration kAddScoped("add-4-scoped", "micro", [] {
  const torchc_context ctx = context();
  const torchc_tensor a = randn({4});
  const torchc_tensor b = randn({4});
  torchc_scope_open(ctx);
  return Case{[=, made = 0]() mutable {
                require(torchc_add_Tensor(ctx, a, b, nullptr).id != 0);
                if (++made < 100) return;
                made = 0;
                torchc_scope_close(ctx);
                torchc_scope_open(ctx);
              },
              {mean_magnitude(torchc_add_Tensor(ctx, a, b, nullptr))}};
});

const Registration kItem("item", "micro", [] {
  const torchc_tensor x = randn({1});
  return Case{[=] { item(x); }, {item(x)}};
});

const Registration kShape("shape", "micro", [] {
  const auto last_size = [x = randn({2, 3, 4, 5})] {
    torchc_tensor_info info;
    require(torchc_tensor_describe(context(), x, &info));
    return static_cast<double>(info.shape[3]);
  };
  return Case{last_size, {last_size()}};
});

const Registration kIndex("index-slice", "micro", [] {
  const auto index = [x = randn({4, 4})] {
    return torchc_tensor_get_item(context(), x, TORCHC_ITEMS(TORCHC_AT(1), TORCHC_SLICE(1, 3, 1)));
  };
  return Case{[=] { require(torchc_release(index().id)); }, {mean_magnitude(index())}};
});

const Registration kChunk("chunk-8", "micro", [] {
  return scoped_case([ctx = context(), x = randn({64})] {
    std::array<torchc_tensor, 8> parts{};
    torchc_value_to_tensors(ctx, torchc_chunk(ctx, x, 8, 0), parts.data(), 8);
    return parts[7];
  });
});

const Registration kCall("module-call", "micro", [] {
  const torchc_context ctx = context();
  const torchc_tensor x = randn({1, 4});
  const torchc_module layer = torchc_nn_Linear(ctx, 4, 4, true, TORCHC_NO_OPTIONS);
  return scoped_case([=] {
    return torchc_value_to_tensor(
        ctx, torchc_module_call(ctx, layer, torchc_value_from_tensors(ctx, &x, 1), {}));
  });
});

torchc_value negate(torchc_context ctx, torchc_value arguments, void* /*unused*/) {
  torchc_scope_open(ctx);
  const torchc_value input = torchc_value_at(ctx, torchc_value_at(ctx, arguments, 1), 0);
  return torchc_value_from_tensor(ctx, torchc_neg(ctx, torchc_value_to_tensor(ctx, input)));
}

const Registration kCallback("host-forward", "micro", [] {
  const torchc_context ctx = context();
  const torchc_module layer =
      torchc_module_new(ctx, nullptr, torchc_callback_new(ctx, negate, nullptr, nullptr));
  return scoped_case([=, x = randn({4})] { return torchc_module_forward(ctx, layer, x); });
});

const Registration kLoader("loader-epoch", "micro", [] {
  const torchc_context ctx = context();
  const std::array tensors = {randn({1024, 784}), randn({1024})};
  const torchc_data_loader loader =
      torchc_data_DataLoader(ctx, tensors.data(), 2, 64, true, false, TORCHC_NO_GENERATOR,
                             TORCHC_NO_TENSOR, nullptr, 0, 0, true);
  const auto epoch = [=] {
    double batches = -1;
    for (torchc_tensor inputs{1}, labels{}; inputs.id != 0; ++batches) {
      torchc_scope_open(ctx);
      require(torchc_data_loader_next_pair(ctx, loader, &inputs, &labels));
      torchc_scope_close(ctx);
    }
    return batches;
  };
  return Case{epoch, {epoch()}};
});

const Registration kCheckpoint("checkpoint-bytes", "micro", [] {
  return scoped_case([ctx = context(), model = mlp(128)] {
    const torchc_value bytes =
        torchc_io_save_bytes(ctx, torchc_module_state_dict(ctx, model, false), nullptr, {});
    torchc_module_load_state_dict(ctx, model, torchc_io_load_bytes(ctx, bytes, nullptr), true,
                                  false);
    return torchc_module_get_parameter(ctx, model, "0.bias");
  });
});

const Registration kFromSlice("from-slice-1e6", "micro", [] {
  return scoped_case([numbers = std::vector<float>(kLong, 2)] {
    return torchc_tensor_from_memory(context(), numbers.data(), kLong * sizeof(float),
                                     TORCHC_DTYPE_FLOAT32, &kLong, 1, TORCHC_NO_OPTIONS);
  });
});

const Registration kToSlice("to-slice-1e6", "micro", [] {
  const auto last = [x = randn({kLong})] {
    const auto numbers = std::make_unique_for_overwrite<float[]>(kLong);
    require(torchc_tensor_read(context(), x, TORCHC_DTYPE_FLOAT32, numbers.get(),
                               kLong * sizeof(float)));
    return numbers[kLong - 1];
  };
  return Case{last, {last()}};
});

}  // namespace
}  // namespace bench
