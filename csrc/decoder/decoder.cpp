#include "decoder/decoder.h"

#include <algorithm>

namespace xlfast::decoder {
namespace {

constexpr size_t kCacheBytes = size_t{512} << 20, kLeastCacheBytes = size_t{32} << 20;

}  // namespace

std::vector<std::vector<Translation>> Decoder::translate(const std::vector<std::string>& lines, int count,
                                                         bool with_features, Workers& workers) {
  const std::lock_guard lock(mutex_);
  workspaces_.resize(workers.threads());
  const size_t cache_bytes = std::max(kCacheBytes / workers.threads(), kLeastCacheBytes);
  std::vector<std::vector<Translation>> results(lines.size());
  workers.for_each(lines.size(), [&](int64_t line, int worker) {
    if (!workspaces_[worker]) workspaces_[worker] = std::make_unique<Workspace>(model_, settings_);
    auto& [cache, sentence, search] = *workspaces_[worker];
    cache.start_sentence(cache_bytes);
    sentence.load(lines[line], model_.table, cache, settings_.distortion_limit);
    const Lattice& lattice = search.run(sentence, count > 1, [&] { workers.checkpoint(worker); });
    for (const Path& path : best_paths(lattice, sentence, model_, count)) {
      workers.checkpoint(worker);
      Translation translation{text_of(path, sentence, model_), path.score, {}};
      if (with_features) translation.features = features_of(path, translation.text, model_);
      results[line].push_back(std::move(translation));
    }
  });
  return results;
}

}  // namespace xlfast::decoder
