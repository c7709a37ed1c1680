cmake_minimum_required(VERSION 3.20)
project(xlfast_native_tests LANGUAGES CXX)

add_subdirectory(../../csrc csrc)
add_executable(driver driver.cpp)
target_link_libraries(driver PRIVATE xlfast_search)

if(EMULATE_AVX512)
  # Linked ahead of the library, these copies take the place of the real ones.
  add_library(emulated OBJECT ../../csrc/cpu/isa/amx.cpp ../../csrc/cpu/isa/avx512_vnni.cpp)
  target_include_directories(emulated PRIVATE emulated)
  target_link_libraries(emulated PRIVATE xlfast_base)
  target_link_libraries(driver PRIVATE emulated)
  target_compile_definitions(driver PRIVATE EMULATE_AVX512)
endif()
