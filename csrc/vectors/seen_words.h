// The words met so far in a file, at about 30 bytes each beyond their text: a quarter of a Python dict's cost.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace xlfast::vectors {

class SeenWords {
 public:
  // Returns the position given when `word` was first added, which is `position` if it is new.
  int64_t add(std::string_view word, int64_t position);

 private:
  struct Entry {
    size_t end;
    int64_t position;
  };

  std::string_view word_of(size_t entry) const;
  uint32_t& slot_of(std::string_view word);

  std::string text_;
  std::deque<Entry> entries_;
  std::vector<uint32_t> slots_;  // open addressing; an entry's number from 1, or 0 for none
};

}  // namespace xlfast::vectors
