#include "autograd/graph_edges.h"

#include <torch/csrc/autograd/functions/accumulate_grad.h>
#include <torch/csrc/autograd/variable.h>

#include <unordered_set>
#include <variant>

#include "runtime/gate.h"

namespace torchc::autograd {
namespace {

using torch::autograd::Node;

int64_t number_of(const void* node) { return reinterpret_cast<int64_t>(node); }

class Walk {
 public:
  std::vector<int64_t> edges_from(at::TensorList tensors) && {
    for (const at::Tensor& tensor : tensors) reach(tensor.unsafeGetTensorImpl(), &tensor);
    while (!pending_.empty()) {
      const auto next = pending_.back();
      pending_.pop_back();
      std::visit([this](const auto* item) { leave(*item); }, next);
    }
    return std::move(edges_);
  }

 private:
  using Item = std::variant<const at::TensorBase*, const Node*>;

  void reach(const void* node, Item item) {
    if (seen_.insert(node).second) pending_.push_back(item);
  }

  void link(const void* from, const void* to, Item item) {
    if (to == nullptr) return;
    edges_.insert(edges_.end(), {number_of(from), number_of(to)});
    reach(to, item);
  }

  void link(const void* from, const at::TensorBase& to) {
    if (to.defined() && to.requires_grad()) link(from, to.unsafeGetTensorImpl(), &to);
  }

  // Tensor::grad_fn would rebuild that of a view, and can fail.
  void leave(const at::TensorBase& tensor) {
    const torch::autograd::AutogradMeta* meta = torch::autograd::impl::get_autograd_meta(tensor);
    if (meta == nullptr) return;
    const void* from = tensor.unsafeGetTensorImpl();
    link(from, meta->grad_fn_.get(), meta->grad_fn_.get());
    link(from, meta->grad_);
    if (tensor.is_view()) link(from, tensor._base());
  }

  void leave(const Node& node) {
    for (const auto& edge : node.next_edges())
      link(&node, edge.function.get(), edge.function.get());
    if (const auto* last = dynamic_cast<const torch::autograd::AccumulateGrad*>(&node))
      link(&node, last->variable);
  }

  std::unordered_set<const void*> seen_;
  std::vector<Item> pending_;
  std::vector<int64_t> edges_;
};

}  // namespace

int64_t graph_node(const at::Tensor& self) {
  return self.is_leaf() ? number_of(self.unsafeGetTensorImpl()) : number_of(self.grad_fn().get());
}

std::optional<std::vector<int64_t>> graph_edges(at::TensorList tensors) {
  std::optional<std::vector<int64_t>> edges;
  run_if_alone([&] { edges = Walk().edges_from(tensors); });
  return edges;
}

}  // namespace torchc::autograd
