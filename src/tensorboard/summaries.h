#pragma once

#include <ATen/core/Tensor.h>

#include "tensorboard/summary_writer.h"

namespace torchc::tensorboard {

using Writer = std::shared_ptr<SummaryWriter>;

void add_scalar(const Writer& self, std::string_view tag, double scalar, int64_t step,
                std::optional<double> time);
void add_scalar(const Writer& self, std::string_view tag, const at::Tensor& scalar, int64_t step,
                std::optional<double> time);
void add_histogram(const Writer& self, std::string_view tag, const at::Tensor& values, int64_t step,
                   std::optional<int64_t> bins, std::optional<double> time);
void add_image(const Writer& self, std::string_view tag, const at::Tensor& image, int64_t step,
               std::optional<double> time, std::string_view dimensions);
void add_text(const Writer& self, std::string_view tag, std::string_view text, int64_t step,
              std::optional<double> time);

}  // namespace torchc::tensorboard
