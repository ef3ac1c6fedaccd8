# Sets ZENTF_PLUGIN, the path to give to TF_LoadPluggableDeviceLibrary. There is nothing to link.

get_filename_component(ZENTF_PLUGIN "${CMAKE_CURRENT_LIST_DIR}/../../libzentf.so" ABSOLUTE)
