doc: Batches of indices and of tensors, in the order that Python's DataLoader gives for a seed.
namespace: data
implemented_in: data
entries:
  - handle: Sampler
    c_name: sampler
    cpp: std::shared_ptr<data::Sampler>
    include: data/sampler.h
    doc: It serves one call at a time.

  - handle: DataLoader
    c_name: data_loader
    cpp: std::shared_ptr<data::DataLoader>
    include: data/data_loader.h
    doc: It serves one call at a time.
