# Defines the library xlfast_cuda, if XLFAST_CUDA allows it and a usable nvcc is found. nvcc is run directly, because
# CMake's own CUDA language stops the whole build when it meets a compiler that does not work.
set(XLFAST_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO, ON or OFF")
# sm_80 code also runs on sm_86 to sm_89, and GPUs after Hopper compile the PTX.
set(XLFAST_CUDA_CODE "sm_75;sm_80;sm_90a;compute_80" CACHE STRING "The machine code and PTX to include")

function(xlfast_without_cuda reason)
  if(XLFAST_CUDA STREQUAL AUTO)
    message(STATUS "Building without the CUDA back end: ${reason}")
  else()
    message(FATAL_ERROR "XLFAST_CUDA is ${XLFAST_CUDA}, but ${reason}")
  endif()
endfunction()

function(xlfast_add_cuda folder)
  find_package(CUDAToolkit 12.0 QUIET)
  if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE OR NOT TARGET CUDA::cudart_static)
    xlfast_without_cuda("no CUDA toolkit of version 12 or later was found")
    return()
  endif()

  # Scores must round as on the CPU, so nvcc may not fuse operations on its own.
  set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${CMAKE_CXX_COMPILER} -std=c++20 -O3 -fmad=false --extended-lambda
      --expt-relaxed-constexpr -Xcompiler=-fPIC,-fvisibility=hidden -I${folder}/.. -c)
  execute_process(COMMAND ${nvcc} -gencode=arch=compute_90a,code=sm_90a ${folder}/probe.cu -o probe.o
                  WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} RESULT_VARIABLE failed ERROR_VARIABLE complaint)
  if(failed)
    xlfast_without_cuda("nvcc does not work with ${CMAKE_CXX_COMPILER}: ${complaint}")
    return()
  endif()

  # Hopper would prefer plain sm_90 or compute_90 to older code, and their wgmma sweep is only a trap.
  set(codes ${XLFAST_CUDA_CODE})
  if(sm_90 IN_LIST codes OR compute_90 IN_LIST codes)
    list(REMOVE_ITEM codes sm_90 sm_90a)
    list(APPEND codes sm_90a)
  endif()
  foreach(code IN LISTS codes)
    string(REPLACE sm_ compute_ architecture ${code})
    list(APPEND nvcc -gencode=arch=${architecture},code=${code})
  endforeach()
  set(object ${CMAKE_CURRENT_BINARY_DIR}/cuda_kernels.o)
  add_custom_command(OUTPUT ${object} COMMAND ${nvcc} --threads 0 -MD -MF ${object}.d ${folder}/kernels.cu -o ${object}
                     DEPENDS ${folder}/kernels.cu DEPFILE ${object}.d VERBATIM)
  add_library(xlfast_cuda STATIC ${folder}/device.cpp ${object})
  set_target_properties(xlfast_cuda PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(xlfast_cuda PUBLIC xlfast_base PRIVATE CUDA::cudart_static)
endfunction()

if(XLFAST_CUDA)
  xlfast_add_cuda(${CMAKE_CURRENT_LIST_DIR})
endif()
