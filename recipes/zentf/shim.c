// TensorFlow loads this library in place of the plug-in, so its symbols come before the plug-in's.
//
// ZenDNN keeps each convolution's reordered weights under their address, and goes on using them
// after a variable has changed in place, or after the address has passed to other weights. Later
// releases can turn that cache off with ZENDNNL_CONV_WEIGHT_CACHE=0. This gives 5.2.0 the same
// switch, with the cache off unless it is 1.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// zendnnl::lowoha::conv::reorderAndCacheWeights(const Key_conv&, memory&, memory&, const engine&, bool)
#define SYMBOL \
  "_ZN7zendnnl6lowoha4conv22reorderAndCacheWeightsERKNS1_8Key_convERN4dnnl6memoryES7_RKNS5_6engineEb"

typedef bool Reorder(const void* key, void* from, void* to, const void* engine, bool use_cache);

static Reorder* upstream;
static bool weights_are_frozen;

__attribute__((constructor)) static void start(void) {
  const char* setting = getenv("ZENDNNL_CONV_WEIGHT_CACHE");
  weights_are_frozen = setting != NULL && strcmp(setting, "1") == 0;
  upstream = (Reorder*)dlsym(RTLD_NEXT, SYMBOL);
}

Reorder reorder __asm__(SYMBOL);

bool reorder(const void* key, void* from, void* to, const void* engine, bool use_cache) {
  return upstream(key, from, to, engine, use_cache && weights_are_frozen);
}
