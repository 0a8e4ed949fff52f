#include "runtime/loaded_objects.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace torchc {

LoadedObject::LoadedObject(const dl_phdr_info& info)
    : base_(info.dlpi_addr), path_(info.dlpi_name), segments_(info.dlpi_phdr, info.dlpi_phnum) {
  for (const auto& segment : segments_) {
    if (segment.p_type == PT_DYNAMIC) dynamic_ = at<ElfW(Dyn)>(segment.p_vaddr);
  }
}

std::vector<LoadedObject> LoadedObject::all() {
  std::vector<LoadedObject> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* found) {
        static_cast<std::vector<LoadedObject>*>(found)->push_back(LoadedObject(*info));
        return 0;
      },
      &objects);
  Dl_info unused{};
  void* own = nullptr;
  if (dladdr1(reinterpret_cast<void*>(&all), &unused, &own, RTLD_DL_LINKMAP) != 0)
    mark_ours(objects, *static_cast<link_map*>(own));
  return objects;
}

size_t LoadedObject::number(int tag) const {
  for (const auto* entry = dynamic_; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

// The loader turns these offsets into addresses, unless the section is read-only.
template <class Item>
const Item* LoadedObject::table(int tag) const {
  const Address place = number(tag);
  return at<Item>(place < base_ ? place : place - base_);
}

void LoadedObject::mark_ours(std::span<LoadedObject> objects, const link_map& root) {
  const auto object = std::ranges::find(objects, root.l_ld, &LoadedObject::dynamic_);
  if (object == objects.end() || object->is_ours_) return;
  object->is_ours_ = true;
  for (const auto* entry = root.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_NEEDED) continue;
    // It stays open, as it would anyway: this library is never unloaded.
    void* needed =
        dlopen(object->table<char>(DT_STRTAB) + entry->d_un.d_val, RTLD_LAZY | RTLD_NOLOAD);
    link_map* map = nullptr;
    if (needed != nullptr && dlinfo(needed, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0)
      mark_ours(objects, *map);
  }
}

void LoadedObject::redirect(std::string_view symbol, void* replacement) const {
  using Relocation = ElfW(Rela);
  const auto* symbols = table<ElfW(Sym)>(DT_SYMTAB);
  const char* names = table<char>(DT_STRTAB);
  for (const auto& [start, bytes] : {std::pair(DT_RELA, DT_RELASZ), {DT_JMPREL, DT_PLTRELSZ}}) {
    for (const Relocation& relocation :
         std::span(table<Relocation>(start), number(bytes) / sizeof(Relocation))) {
      const size_t index = ELF64_R_SYM(relocation.r_info);
      if (index != 0 && symbols[index].st_shndx == SHN_UNDEF &&
          names + symbols[index].st_name == symbol) {
        overwrite(relocation.r_offset, replacement);
      }
    }
  }
}

void LoadedObject::overwrite(Address offset, void* value) const {
  const Address page_size = sysconf(_SC_PAGESIZE);
  const Address page = offset & -page_size;
  // The loader protects the whole pages of this segment.
  const bool is_protected = std::ranges::any_of(segments_, [&](const auto& segment) {
    return segment.p_type == PT_GNU_RELRO && page >= (segment.p_vaddr & -page_size) &&
           page + page_size <= segment.p_vaddr + segment.p_memsz;
  });
  if (is_protected && mprotect(at<void>(page), page_size, PROT_READ | PROT_WRITE) != 0) return;
  std::atomic_ref(*at<void*>(offset)).store(value);
  if (is_protected) mprotect(at<void>(page), page_size, PROT_READ);
}

// Handlers are filed under the object's __dso_handle. That has no symbol, but it is a word that
// points to itself, and nothing is filed under any other such word.
[[gnu::no_sanitize_address]] void LoadedObject::run_exit_handlers() const {
  for (const auto& segment : segments_) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    void** const words = at<void*>(segment.p_vaddr & -sizeof(void*));
    for (void** word = words; word < words + (segment.p_filesz / sizeof(void*)); ++word) {
      if (*word == static_cast<void*>(word)) abi::__cxa_finalize(*word);
    }
  }
}

}  // namespace torchc
