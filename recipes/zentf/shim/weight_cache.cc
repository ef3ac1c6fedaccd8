// ZenDNN keeps reordered weights under their address, and goes on using them after a variable has
// changed in place, or after the address has passed to other weights. This turns both such caches
// off, unless their variables are 1. The plug-in finds the shim's symbols before its own.
#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace {

bool IsOn(const char* variable) {
  const char* setting = std::getenv(variable);
  return setting && std::strcmp(setting, "1") == 0;
}

}  // namespace

// zendnnl::lowoha::conv::reorderAndCacheWeights(const Key_conv&, memory&, memory&, const engine&, bool)
#define REORDER \
  "_ZN7zendnnl6lowoha4conv22reorderAndCacheWeightsERKNS1_8Key_convERN4dnnl6memoryES7_RKNS5_6engineEb"
using Reorder = bool(const void* key, void* from, void* to, const void* engine, bool use_cache);
__attribute__((visibility("default"))) Reorder reorder __asm__(REORDER);

bool reorder(const void* key, void* from, void* to, const void* engine, bool use_cache) {
  static Reorder* const upstream = reinterpret_cast<Reorder*>(dlsym(RTLD_NEXT, REORDER));
  static const bool is_on = IsOn("ZENDNNL_CONV_WEIGHT_CACHE");
  return upstream(key, from, to, engine, use_cache && is_on);
}

// zendnnl::ops::matmul_config_t::get_weight_cache(). Products use that cache under AMD's
// USE_ZENDNN_MATMUL_DIRECT=1.
__attribute__((visibility("default"))) int32_t product_cache(void* config) __asm__(
    "_ZN7zendnnl3ops15matmul_config_t16get_weight_cacheEv");

int32_t product_cache(void*) {
  static const bool is_on = IsOn("ZENDNNL_MATMUL_WEIGHT_CACHE");
  return is_on;
}
