#include "cuda/csls.h"
#include "cuda/launch.cuh"

namespace xlfast::cuda {
namespace {

ListMemory lists_for(Device& device, const Dropout& dropout, double keep, int64_t count, bool wanted) {
  if (!wanted || keep == 1) return {device, count, wanted ? 1 : 0};
  Memory<int32_t> memory(device, count);
  int32_t* lengths = memory.data();
  for_each(device, count, [=] __device__(int64_t i) { lengths[i] = dropout.list_length(i); });
  return {device, count, std::move(memory)};
}

// Writes each vector to `column` of its pair, and its pick to the other.
void write_picks(Device& device, const Dropout& dropout, const Lists& lists, int64_t count, int column,
                 int64_t* pairs) {
  for_each(device, count, [=] __device__(int64_t i) {
    pairs[2 * i + column] = i;
    pairs[2 * i + 1 - column] = dropout.winner(i, lists[i]);
  });
}

__global__ void __launch_bounds__(kOneBlock.threads)
    add_mean_kernel(const float* values, int64_t count, double* total) {
  double sum = 0;
  for (int64_t at = threadIdx.x; at < count; at += blockDim.x) sum += values[at];
  sum = block_sum(sum);
  if (threadIdx.x == 0) *total += sum / count;
}

}  // namespace

double induce(Call& call, const Table& x, const Table& y, const InductionOptions& options, int64_t* pairs) {
  Device& device = call.device;
  const int64_t n = x.vectors.count, m = y.vectors.count;
  const Dropout forward(options.key[0], options.keep, m), backward(options.key[1], options.keep, n);
  const ListMemory x_lists = lists_for(device, forward, options.keep, n, options.forward);
  const ListMemory y_lists = lists_for(device, backward, options.keep, m, options.backward);
  const Memory<float> x_best(device, n), y_best(device, m);
  corrected_search(call, {x, nullptr, x_lists.lists()}, {y, nullptr, y_lists.lists()}, options.neighbourhood,
                   {nullptr, x_best.data()}, {nullptr, y_best.data()});

  const auto objective = Memory<double>::zeros(device, 1);
  if (options.forward) {
    write_picks(device, forward, x_lists.lists(), n, 0, pairs);
    launch(device, add_mean_kernel, kOneBlock, x_best.data(), n, objective.data());
  }
  if (options.backward) {
    write_picks(device, backward, y_lists.lists(), m, 1, pairs + (options.forward ? 2 * n : 0));
    launch(device, add_mean_kernel, kOneBlock, y_best.data(), m, objective.data());
  }
  return objective.read() / (options.forward + options.backward);
}

}  // namespace xlfast::cuda
