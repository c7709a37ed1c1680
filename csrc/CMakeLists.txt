# The native libraries, which know nothing of Python.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Threads REQUIRED)
add_library(xlfast_base STATIC base/parallel.cpp)
target_include_directories(xlfast_base PUBLIC .)
target_link_libraries(xlfast_base PUBLIC Threads::Threads)
target_compile_features(xlfast_base PUBLIC cxx_std_20)
# Scores must round alike on every back end, so the compiler may not fuse operations on its own.
target_compile_options(xlfast_base PUBLIC -Wall -Wextra -Wno-psabi -ffp-contract=off -fno-math-errno)

add_library(xlfast_search STATIC
  cpu/candidates.cpp cpu/cpu_backend.cpp cpu/dispatch.cpp cpu/float_scorer.cpp cpu/int8_scorer.cpp
  cpu/log_sum_exp.cpp cpu/packing.cpp cpu/peak.cpp cpu/sweep.cpp
  cpu/table/packed_table.cpp cpu/table/scan.cpp cpu/table/scorers.cpp
  ops/csls.cpp ops/induce.cpp ops/profiles.cpp)
target_link_libraries(xlfast_search PUBLIC xlfast_base)

# Only these files get instruction-set flags, so the library loads on any CPU of its family.
function(xlfast_instruction_set name)
  target_sources(xlfast_search PRIVATE cpu/isa/${name}.cpp)
  set_source_files_properties(cpu/isa/${name}.cpp PROPERTIES COMPILE_OPTIONS "${ARGN}")
endfunction()

xlfast_instruction_set(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  xlfast_instruction_set(avx2 -mavx2 -mfma)
  xlfast_instruction_set(avx512_vnni -mavx512f -mavx512vnni)
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-mamx-int8 XLFAST_COMPILER_HAS_AMX)
  if(XLFAST_COMPILER_HAS_AMX AND CMAKE_SYSTEM_NAME STREQUAL Linux)
    xlfast_instruction_set(amx -mavx512f -mamx-tile -mamx-int8)
    set_source_files_properties(cpu/dispatch.cpp PROPERTIES COMPILE_DEFINITIONS XLFAST_HAS_AMX)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  xlfast_instruction_set(neon -march=armv8.2-a+dotprod)
endif()
