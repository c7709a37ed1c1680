cmake_minimum_required(VERSION 3.20)
project(xlfast_native_tests LANGUAGES CXX)

add_subdirectory(../../csrc csrc)
add_executable(driver driver.cpp)
target_link_libraries(driver PRIVATE xlfast_search)

if(EMULATE_VNNI)
  # Linked ahead of the library, this copy takes the place of the real one.
  add_library(emulated_vnni OBJECT ../../csrc/cpu/isa/avx512_vnni.cpp)
  target_include_directories(emulated_vnni PRIVATE emulated)
  target_link_libraries(emulated_vnni PRIVATE xlfast_base)
  target_link_libraries(driver PRIVATE emulated_vnni)
  target_compile_definitions(driver PRIVATE EMULATED_KERNEL=kAvx512VnniKernel)
endif()
