#include "data/data_loader.h"

#include <ATen/ATen.h>

#include "constructors/data.h"

namespace torchc::data {

std::shared_ptr<DataLoader> make_data_loader(const Arguments& arguments) {
  std::vector<at::Tensor> tensors = arguments["tensors"].to_tensors();
  if (tensors.empty()) fail(ErrorKind::Value, "tensors is empty");
  for (size_t index = 0; index < tensors.size(); ++index) {
    if (tensors[index].dim() == 0) fail(ErrorKind::Value, "tensor {} has no dimensions", index);
    if (tensors[index].size(0) != tensors[0].size(0)) {
      fail(ErrorKind::Value, "tensor {} has {} rows, but tensor 0 has {}", index,
           tensors[index].size(0), tensors[0].size(0));
    }
  }
  at::Tensor subset = arguments["indices"].to_optional_tensor();
  if (subset.defined()) subset = checked_indices(subset, tensors[0].size(0), "indices");
  return std::make_shared<DataLoader>(arguments, std::move(tensors), std::move(subset));
}

DataLoader::DataLoader(const Arguments& arguments, std::vector<at::Tensor> tensors,
                       at::Tensor subset)
    : Sampler(arguments, (subset.defined() ? subset : tensors[0]).size(0), kTypeName),
      tensors_(std::move(tensors)),
      subset_(std::move(subset)) {}

std::optional<std::vector<at::Tensor>> DataLoader::next_tensors() {
  at::Tensor rows = next_indices();
  if (!rows.defined()) return std::nullopt;
  if (subset_.defined()) rows = subset_.index_select(0, rows);
  // Autograd cannot keep indices that were made in inference mode.
  if (rows.is_inference()) rows = rows.clone();
  std::vector<at::Tensor> batch;
  batch.reserve(tensors_.size());
  for (const at::Tensor& tensor : tensors_) {
    batch.push_back(tensor.index_select(0, rows.to(tensor.device())));
  }
  return batch;
}

std::tuple<at::Tensor, at::Tensor> DataLoader::next_pair() {
  if (tensors_.size() != 2) {
    fail(ErrorKind::Value, "a pair needs a loader over 2 tensors, not {}", tensors_.size());
  }
  const auto batch = next_tensors();
  if (!batch) return {};
  return {batch->front(), batch->back()};
}

}  // namespace torchc::data
