cmake_minimum_required(VERSION 3.20)
project(xlfast LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Scores must round alike on every back end, so the compiler may not fuse operations on its own.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-math-errno)

find_package(Threads REQUIRED)
add_library(xlfast_base STATIC csrc/base/parallel.cpp)
target_include_directories(xlfast_base PUBLIC csrc)
target_link_libraries(xlfast_base PUBLIC Threads::Threads)

set(PYBIND11_FINDPYTHON ON)
find_package(pybind11 CONFIG REQUIRED)

# Builds the extension xlfast._<area> from csrc/bindings/<area>.cpp and the given sources.
function(xlfast_extension area)
  pybind11_add_module(_${area} NO_EXTRAS csrc/bindings/${area}.cpp ${ARGN})
  target_link_libraries(_${area} PRIVATE xlfast_base)
  install(TARGETS _${area} DESTINATION xlfast)
endfunction()

xlfast_extension(vectors csrc/vectors/decimal_avx2.cpp csrc/vectors/ngrams.cpp
                 csrc/vectors/seen_words.cpp csrc/vectors/text_rows.cpp)
