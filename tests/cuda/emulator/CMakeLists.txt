# Builds xlfast._cuda for the CPU, from the real sources, with this folder's headers in place of CUDA's.
cmake_minimum_required(VERSION 3.20)
project(xlfast_emulated_gpu LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(csrc ${CMAKE_CURRENT_SOURCE_DIR}/../../../csrc)
include_directories(. ${csrc})
add_compile_options(-ffp-contract=off -fno-math-errno -fno-strict-aliasing -fcf-protection=none)

# The slowest part to compile is the least work to run.
add_library(bindings OBJECT ${csrc}/bindings/cuda.cpp ${csrc}/bindings/cuda_array.cpp ${csrc}/base/parallel.cpp
            ${csrc}/cuda/device.cpp runtime.cpp)
target_include_directories(bindings SYSTEM PRIVATE ${PYTHON_HEADERS})
set_target_properties(bindings PROPERTIES UNITY_BUILD ON)

set_source_files_properties(${csrc}/cuda/kernels.cu PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "-xc++")
add_library(simt OBJECT simt.cpp instructions.cpp)
target_compile_options(simt PRIVATE -O3 -march=native)

function(emulated_module name)
  add_library(${name} MODULE EXCLUDE_FROM_ALL ${csrc}/cuda/kernels.cu)
  target_link_libraries(${name} PRIVATE bindings simt)
  target_compile_options(${name} PRIVATE -march=native ${ARGN})
  target_link_options(${name} PRIVATE ${ARGN})
endfunction()

emulated_module(plain -O2)
emulated_module(sanitised -O1 -fsanitize=address,alignment,signed-integer-overflow -fno-sanitize-recover=all)
