// The archive that torch.export.save writes. torch/export/pt2_archive defines it.
#pragma once

#include "io/zip_reader.h"
#include "nn/named.h"
#include "runtime/value.h"

namespace torchc::model {

inline constexpr std::string_view kCompiledFolder = "data/aotinductor/";

class Package {
 public:
  // `zip` must outlive the package.
  explicit Package(const io::ZipReader& zip);

  [[nodiscard]] const Value& program() const { return program_; }
  // Parameters, buffers and constants by name. Those that were on a device of `home`'s type go to
  // `device`, and the rest to the CPU. What was tied stays tied.
  [[nodiscard]] nn::Named<at::Tensor> read_tensors(at::Device home, at::Device device) const;

 private:
  const io::ZipReader& zip_;
  std::string folder_;
  std::string model_;
  Value program_;
};

}  // namespace torchc::model
