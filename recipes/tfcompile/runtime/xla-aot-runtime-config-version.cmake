# A model runs only on the runtime of the TensorFlow line that compiled it.

set(PACKAGE_VERSION "@VERSION@")
if(PACKAGE_VERSION MATCHES "^${PACKAGE_FIND_VERSION}(\\.|$)")
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_VERSION VERSION_EQUAL PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
