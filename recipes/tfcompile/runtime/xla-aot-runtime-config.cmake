# Defines the target xla-aot-runtime::xla-aot-runtime.

include(CMakeFindDependencyMacro)
find_dependency(Threads)

if(NOT TARGET xla-aot-runtime::xla-aot-runtime)
  get_filename_component(_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(xla-aot-runtime::xla-aot-runtime INTERFACE IMPORTED)
  set_target_properties(xla-aot-runtime::xla-aot-runtime PROPERTIES
    INTERFACE_COMPILE_FEATURES cxx_std_17
    INTERFACE_INCLUDE_DIRECTORIES "${_prefix}/include/xla-aot-runtime"
    INTERFACE_LINK_DIRECTORIES "${_prefix}/lib/xla-aot-runtime;${_prefix}/lib"
    INTERFACE_LINK_OPTIONS "LINKER:-rpath,${_prefix}/lib/xla-aot-runtime;LINKER:-rpath,${_prefix}/lib"
    INTERFACE_LINK_LIBRARIES "xla_aot_runtime;xla_aot_support;Threads::Threads")
  unset(_prefix)
endif()
