// Runs the searches with one micro-kernel and no Python, for CPUs that exist here only under emulation.
//
// usage: driver KERNEL N M DIM < x and y as float32 > the keys of top-5 and CSLS lists, then the count redone
#include <cstdio>
#include <cstdlib>
#include <string>

#include "cpu/cpu_backend.h"
#include "cpu/dispatch.h"
#include "ops/csls.h"

using namespace xlfast;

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
