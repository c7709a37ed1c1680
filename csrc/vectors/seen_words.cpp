#include "vectors/seen_words.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <new>

namespace xlfast::vectors {

std::string_view SeenWords::word_of(size_t entry) const {
  const size_t begin = entry == 0 ? 0 : entries_[entry - 1].end;
  return std::string_view(text_).substr(begin, entries_[entry].end - begin);
}

uint32_t& SeenWords::slot_of(std::string_view word) {
  for (size_t probe = std::hash<std::string_view>{}(word);; ++probe) {
    uint32_t& slot = slots_[probe & (slots_.size() - 1)];
    if (slot == 0 || word_of(slot - 1) == word) return slot;
  }
}

int64_t SeenWords::add(std::string_view word, int64_t position) {
  if (entries_.size() == std::numeric_limits<uint32_t>::max()) throw std::bad_alloc();
  if (2 * entries_.size() >= slots_.size()) {
    slots_.assign(std::max<size_t>(1024, 2 * slots_.size()), 0);
    for (size_t entry = 0; entry < entries_.size(); ++entry) slot_of(word_of(entry)) = entry + 1;
  }
  uint32_t& slot = slot_of(word);
  if (slot != 0) return entries_[slot - 1].position;
  text_ += word;
  entries_.push_back({text_.size(), position});
  slot = entries_.size();
  return position;
}

}  // namespace xlfast::vectors
