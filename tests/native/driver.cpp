// Runs the searches with one micro-kernel and no Python, for CPUs that exist here only under emulation.
//
// usage: driver KERNEL N M DIM < x and y as float32 > the keys of top-5 and CSLS lists, then the count redone
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "cpu/cpu_backend.h"
#include "cpu/dispatch.h"
#include "cpu/table/scan.h"
#include "ops/csls.h"

using namespace xlfast;

// Packs `y` in steps, and says whether the screen then finds what brute force does, for few queries and for all.
bool table_is_exact(const cpu::MicroKernel& kernel, const Vectors& x, const Vectors& y, cpu::Measure measure,
                    Workers& workers) {
  cpu::PackedTable table(kernel, y.dim, measure);
  for (const int64_t count : {y.count / 3, y.count * 3 / 4, y.count - 1, y.count})
    table.extend({y.data, count, y.dim}, workers);
  for (const int64_t count : {int64_t{1}, int64_t{2}, x.count}) {
    NeighbourLists screened(std::vector<int32_t>(count, 5)), brute(std::vector<int32_t>(count, 5));
    cpu::search_table(table, {{x.data, count, x.dim}, nullptr, &screened}, {y}, cpu::Screening::kAlways, workers);
    cpu::search_table(table, {{x.data, count, x.dim}, nullptr, &brute}, {y}, cpu::Screening::kNever, workers);
    if (!std::equal(brute[0].data(), brute[0].data() + brute.total_length(), screened[0].data())) return false;
  }
  return true;
}

int main(int, char** arguments) {
  std::vector<const cpu::MicroKernel*> kernels = cpu::usable_kernels();
#ifdef EMULATE_AVX512
  kernels.insert(kernels.end(), {&cpu::kAmxKernel, &cpu::kAvx512VnniKernel});
#endif
  const std::string name = arguments[1];
  const cpu::MicroKernel* kernel = name == "default" ? kernels.front() : nullptr;
  for (const cpu::MicroKernel* usable : kernels) kernel = name == usable->name ? usable : kernel;
  if (!kernel) return 1;
#ifndef EMULATE_AVX512
  if (!cpu::obtain_permission(*kernel)) return 1;
#endif
  std::fputs(kernel->name, stderr);

  const int n = std::atoi(arguments[2]), m = std::atoi(arguments[3]), dim = std::atoi(arguments[4]);
  std::vector<float> x(n * dim), y(m * dim);
  for (auto* table : {&x, &y}) {
    if (std::fread(table->data(), sizeof(float), table->size(), stdin) != table->size()) return 1;
  }

  Workers workers(2);
  for (const cpu::Measure measure : {cpu::Measure::kProduct, cpu::Measure::kNearness}) {
    if (!table_is_exact(*kernel, {x.data(), n, dim}, {y.data(), m, dim}, measure, workers)) return 2;
  }
  cpu::CpuBackend backend(*kernel, workers, cpu::Screening::kAlways);
  for (const int neighbourhood : {0, 10}) {
    NeighbourLists forward(std::vector<int32_t>(n, 5)), backward(std::vector<int32_t>(m, 5));
    corrected_search(backend, workers, {{x.data(), n, dim}, nullptr, &forward},
                     {{y.data(), m, dim}, nullptr, &backward}, neighbourhood);
    for (const auto* lists : {&forward, &backward}) {
      std::fwrite((*lists)[0].data(), sizeof(Key), lists->total_length(), stdout);
    }
  }
  const int64_t redone = backend.redone();
  std::fwrite(&redone, sizeof redone, 1, stdout);
}
