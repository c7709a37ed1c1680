#include "decoder/model_builder.h"

#include <algorithm>

namespace xlfast::decoder {
namespace {

constexpr double kLoad = 0.6;

}  // namespace

ModelBuilder::ModelBuilder(const Vocabulary& words, int order, int64_t longer) : room_(longer) {
  const int64_t size = round_up(words.size(), NgramTable::kBucket) + round_up(longer / kLoad + 1, NgramTable::kBucket);
  if (words.size() > Ngram::kMaxWords || size >= kNoSlot) {
    throw BadInput("the model is past the limit of 67 million words or 2.5 billion n-grams; prune it");
  }
  model_ = {Buffer<Ngram>(size), uint32_t(size), words.lines(), std::vector<int64_t>(order)};
  suffixes_ = Buffer<uint32_t>(size);
  table_ = NgramTable({model_.slots.data(), size_t(size)}, words.size());
  std::fill_n(model_.slots.data(), size, Ngram{});
  for (uint32_t word = 0; word < words.size(); ++word) {
    model_.slots[word].bits = Ngram::key_of(kNoSlot, word) | Ngram::kMaxWords;
    suffixes_[word] = kNoSlot;
  }
  model_.counts[0] = words.size();
}

uint32_t ModelBuilder::extend(uint32_t context, uint32_t word) {
  if (const uint32_t found = table_.find(context, word); found != kNoSlot) return found;
  const uint32_t suffix = suffixes_[context] == kNoSlot ? word : extend(suffixes_[context], word);
  if (room_-- == 0) throw Full();

  const uint64_t key = Ngram::key_of(context, word);
  uint32_t slot = table_.home(key);
  while (!table_.has_room(slot)) slot = table_.after(slot);
  while (table_[slot].bits != 0) ++slot;

  Ngram &before = model_.slots[context], &shorter = model_.slots[suffix];
  const uint64_t length = before.length() + 1;
  model_.slots[slot] = {key | length << Ngram::kWordBits, before.backoff + shorter.probability, 0};
  suffixes_[slot] = suffix;
  before.bits |= Ngram::kIsContext;
  shorter.bits |= Ngram::kIsSuffix;
  ++model_.counts[length - 1];
  return slot;
}

void ModelBuilder::set_backoff(uint32_t slot, float backoff) {
  model_.slots[slot].backoff = backoff;
  if (backoff != 0) model_.slots[slot].bits |= Ngram::kIsContext;
}

}  // namespace xlfast::decoder
