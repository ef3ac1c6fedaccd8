# Asked for 2 or 2.20, any such release will do, but no later one: each line changes the ABI.

set(PACKAGE_VERSION "@VERSION@")
if(PACKAGE_VERSION MATCHES "^${PACKAGE_FIND_VERSION}(\\.|$)")
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_VERSION VERSION_EQUAL PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
