# Included by tensorflow-config.cmake.

find_package(Threads REQUIRED)
add_library(tensorflow::tensorflow_cc INTERFACE IMPORTED)
set_target_properties(tensorflow::tensorflow_cc PROPERTIES
  INTERFACE_COMPILE_FEATURES cxx_std_17
  # The headers' inline code must be as it was when the libraries were compiled.
  INTERFACE_COMPILE_DEFINITIONS "_GLIBCXX_USE_CXX11_ABI=@ABI@;EIGEN_MAX_ALIGN_BYTES=64;NDEBUG"
  INTERFACE_INCLUDE_DIRECTORIES "${_prefix}/include/libtensorflow_cc"
  INTERFACE_LINK_OPTIONS "LINKER:-rpath,${_prefix}/lib"
  INTERFACE_LINK_LIBRARIES "${_libraries};Threads::Threads")
