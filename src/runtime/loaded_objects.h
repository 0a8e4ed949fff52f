// The program and its shared libraries, as the dynamic loader has mapped them.
#pragma once

#include <link.h>

#include <span>
#include <string_view>
#include <vector>

namespace torchc {

class LoadedObject {
 public:
  // In the order in which they were loaded.
  static std::vector<LoadedObject> all();

  // Whether it is this library, or one that this library needs, however indirectly.
  [[nodiscard]] bool is_ours() const { return is_ours_; }
  [[nodiscard]] std::string_view path() const { return path_; }

  // From now on, its calls of another object's function `symbol` go to `replacement`.
  void redirect(std::string_view symbol, void* replacement) const;

  // Runs the exit handlers and the static destructors that it has registered, as unloading would.
  void run_exit_handlers() const;

 private:
  using Address = ElfW(Addr);

  explicit LoadedObject(const dl_phdr_info& info);

  template <class Item>
  [[nodiscard]] Item* at(Address offset) const {
    return reinterpret_cast<Item*>(base_ + offset);  // NOLINT(performance-no-int-to-ptr)
  }
  template <class Item>
  [[nodiscard]] const Item* table(int tag) const;
  [[nodiscard]] size_t number(int tag) const;
  void overwrite(Address offset, void* value) const;
  static void mark_ours(std::span<LoadedObject> objects, const link_map& root);

  Address base_;
  std::string_view path_;
  std::span<const ElfW(Phdr)> segments_;
  const ElfW(Dyn) * dynamic_ = nullptr;
  bool is_ours_ = false;
};

}  // namespace torchc
