#include "subwords/apply.h"

#include <functional>
#include <queue>

namespace xlfast {
namespace {

constexpr int32_t kNoPiece = -1;
constexpr std::string_view kMarker = "@@";
constexpr size_t kRememberedWords = 500'000, kRememberedBytes = 32 << 20;

}  // namespace

Codes::Codes(const std::vector<std::pair<std::string, std::string>>& merges,
             const std::vector<std::string>& vocabulary) {
  for (const auto& [left, right] : merges) {
    const Rule rule{symbols_.add(left), symbols_.add(right), symbols_.add(left + right)};
    rank_of_pair_.find_or_add(rule.left, rule.right, int32_t(rules_.size()));
    rank_of_merged_.try_emplace(rule.merged, int32_t(rules_.size()));
    rules_.push_back(rule);
  }
  for (const std::string& token : vocabulary) vocabulary_.add(token);
}

// Returns a linked list that starts at element 0.
std::vector<Codes::Piece> Codes::merged_pieces(std::string_view word) const {
  std::vector<Piece> pieces;
  pieces.reserve(word.size());
  for_each_character(word, [&](size_t offset, std::string_view symbol) {
    const auto position = int32_t(pieces.size());
    pieces.push_back({symbols_.find(symbol), position - 1, position + 1, offset});
  });
  pieces.back().next = kNoPiece;

  using RankAndPosition = std::pair<int32_t, int32_t>;
  std::vector<RankAndPosition> room;
  room.reserve(2 * pieces.size());
  std::priority_queue queue(std::greater<>(), std::move(room));
  const auto offer = [&](int32_t position) {
    if (position == kNoPiece || pieces[position].next == kNoPiece) return;
    const int32_t rank = rank_of_pair_.find(pieces[position].symbol, pieces[pieces[position].next].symbol);
    if (rank != PairTable::kAbsent) queue.push({rank, position});
  };
  for (int32_t position = 0; position < int32_t(pieces.size()); ++position) offer(position);

  std::vector<int32_t> changed;
  while (!queue.empty()) {
    // Every occurrence of a pair merges before any pair that this creates is looked at.
    const int32_t rank = queue.top().first;
    const Rule& rule = rules_[rank];
    for (changed.clear(); !queue.empty() && queue.top().first == rank; queue.pop()) {
      const int32_t position = queue.top().second;
      Piece& piece = pieces[position];
      if (piece.symbol != rule.left || piece.next == kNoPiece || pieces[piece.next].symbol != rule.right) continue;
      piece.symbol = rule.merged;
      pieces[piece.next].symbol = kNoSymbol;
      piece.next = pieces[piece.next].next;
      if (piece.next != kNoPiece) pieces[piece.next].previous = position;
      changed.push_back(position);
    }
    for (const int32_t position : changed) {
      offer(pieces[position].previous);
      offer(position);
    }
  }
  return pieces;
}

// Appends a piece, first undoing its merges until each part is in the vocabulary or is one character.
void Codes::append_listed(std::string_view text, int32_t symbol, bool is_final, std::string& out) const {
  const size_t start = out.size();
  out.append(text);
  if (!is_final) out.append(kMarker);
  if (vocabulary_.size() != 0 && vocabulary_.find(std::string_view(out).substr(start)) == kNoSymbol) {
    const auto made = rank_of_merged_.find(symbol);
    if (made != rank_of_merged_.end() && symbols_[rules_[made->second].left].size() < text.size()) {
      const Rule& rule = rules_[made->second];
      const size_t cut = symbols_[rule.left].size();
      out.resize(start);
      append_listed(text.substr(0, cut), rule.left, false, out);
      append_listed(text.substr(cut), rule.right, is_final, out);
      return;
    }
  }
  if (!is_final) out.push_back(' ');
}

void Codes::segment(std::string_view word, std::string& out) const {
  const std::vector<Piece> pieces = merged_pieces(word);
  for (int32_t position = 0; position != kNoPiece; position = pieces[position].next) {
    const Piece& piece = pieces[position];
    const bool is_final = piece.next == kNoPiece;
    const size_t end = is_final ? word.size() : pieces[piece.next].offset;
    append_listed(word.substr(piece.offset, end - piece.offset), piece.symbol, is_final, out);
  }
}

TextSegmenter::Span TextSegmenter::remember(std::string_view word) {
  const size_t start = segmented_.size();
  codes_->segment(word, segmented_);
  if (segmented_.size() - start == word.size()) segmented_.resize(start);
  return {uint32_t(start), uint32_t(segmented_.size() - start)};
}

std::string_view TextSegmenter::segment(std::string_view text) {
  if (known_.size() > kRememberedWords || segmented_.size() > kRememberedBytes) {
    known_ = {};
    segmented_.clear();
  }
  // Most words stay whole, so the text is copied in long runs between those that do not.
  output_.clear();
  const char* copied = text.data();
  for_each_word(text, [&](const Word& word, char) {
    if (word.text.empty()) return;
    const Span pieces = known_.find_or_add(word, [&] { return remember(word.text); });
    if (pieces.size == 0) return;
    output_.append(copied, word.text.data() - copied).append(segmented_.data() + pieces.offset, pieces.size);
    copied = word.text.data() + word.text.size();
  });
  return output_.append(copied, text.data() + text.size() - copied);
}

}  // namespace xlfast
