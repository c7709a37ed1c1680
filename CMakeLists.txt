cmake_minimum_required(VERSION 3.20)
project(xlfast LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
add_subdirectory(csrc)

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
xlfast_extension(kernels)
target_link_libraries(_kernels PRIVATE xlfast_search)
include(csrc/cuda/cuda.cmake)
if(TARGET xlfast_cuda)
  xlfast_extension(cuda csrc/bindings/cuda_array.cpp)
  target_link_libraries(_cuda PRIVATE xlfast_cuda)
endif()
xlfast_extension(subwords csrc/subwords/apply.cpp csrc/subwords/learn.cpp csrc/subwords/phrase_skipgram.cpp)
xlfast_extension(mapping csrc/mapping/products.cpp)
set_source_files_properties(csrc/mapping/products.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
set(decoder_sources arpa decoder kneser_ney lattice mert model_builder moses ngram_counts options phrase_table pool
                    search sentence)
list(TRANSFORM decoder_sources REPLACE ".+" "csrc/decoder/\\0.cpp")
xlfast_extension(decoder ${decoder_sources})
# GCC 12 sees overlapping copies inside std::string that cannot happen (its bug 105329).
target_compile_options(_decoder PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
set_source_files_properties(csrc/subwords/phrase_skipgram.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
xlfast_extension(alignment csrc/alignment/extraction.cpp csrc/alignment/lexical_weights.cpp
                 csrc/alignment/scoring.cpp csrc/alignment/word_features.cpp)
