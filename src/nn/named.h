#pragma once

#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

namespace torchc::nn {

// Items by name, in the order in which they were first set.
template <class Item>
class Named {
 public:
  using Entry = std::pair<std::string, Item>;

  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }
  [[nodiscard]] size_t size() const { return entries_.size(); }
  // Whether the names are "0", "1" and so on.
  [[nodiscard]] bool is_numbered() const { return numbered_ == size(); }
  [[nodiscard]] const Entry& operator[](size_t place) const { return entries_[place]; }
  [[nodiscard]] Item& item(size_t place) { return entries_[place].second; }

  [[nodiscard]] const Item* find(std::string_view name) const {
    const size_t place = place_of(name);
    return place < size() ? &entries_[place].second : nullptr;
  }

  void set(std::string_view name, Item item) {
    const size_t place = place_of(name);
    if (place < size()) {
      entries_[place].second = std::move(item);
      return;
    }
    if (is_numbered() && name == std::to_string(place)) ++numbered_;
    entries_.emplace_back(name, std::move(item));
    places_.emplace(name, place);
  }

  bool erase(std::string_view name) {
    const size_t place = place_of(name);
    if (place == size()) return false;
    numbered_ = std::min(numbered_, place);
    places_.erase(entries_[place].first);
    entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(place));
    for (size_t later = place; later < size(); ++later) places_[entries_[later].first] = later;
    return true;
  }

 private:
  // Up to here a search is quicker than a hash.
  static constexpr size_t kFew = 16;

  [[nodiscard]] size_t place_of(std::string_view name) const {
    if (size() > kFew) {
      const auto found = places_.find(std::string(name));
      return found == places_.end() ? size() : found->second;
    }
    size_t place = 0;
    while (place < size() && entries_[place].first != name) ++place;
    return place;
  }

  std::vector<Entry> entries_;
  std::unordered_map<std::string, size_t> places_;
  size_t numbered_ = 0;  // so many of the first names are their places
};

}  // namespace torchc::nn
