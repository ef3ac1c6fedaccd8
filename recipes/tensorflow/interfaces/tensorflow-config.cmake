# Defines the target tensorflow::tensorflow, for C. With libtensorflow_cc installed, it also
# defines tensorflow::tensorflow_cc, for C++.

if(NOT TARGET tensorflow::tensorflow)
  get_filename_component(_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  set(_libraries "${_prefix}/lib/libtensorflow_cc.so.2;${_prefix}/lib/libtensorflow_framework.so.2")
  add_library(tensorflow::tensorflow INTERFACE IMPORTED)
  set_target_properties(tensorflow::tensorflow PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_prefix}/include/libtensorflow"
    INTERFACE_LINK_OPTIONS "LINKER:-rpath,${_prefix}/lib"
    INTERFACE_LINK_LIBRARIES "${_libraries}")
  include("${CMAKE_CURRENT_LIST_DIR}/tensorflow-cc.cmake" OPTIONAL)
  unset(_libraries)
  unset(_prefix)
endif()
